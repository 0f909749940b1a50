import { MOST_LINES } from "../desk/seats/handover-text.ts";
import { defineCommand } from "./call/command.ts";

const GUIDE = `# Working from a seat

You sit in a seat: an address, such as driver.cart@shop, that owns a branch, a worktree and tasks.
The seat outlasts you. Whoever comes next knows only what the Desk holds, so write there what matters.
ATDD_WORKFLOW_SEAT holds your address, and --by and --from default to it.

## Begin

1. Read your page, and run the command at its end: deskmoot open <address>
2. Trust the records over your memory, and a command's --help over a guess.
3. Change records through commands. A refusal changes nothing, and its hint shows the way on.

## Deliver, as a driver

1. Answer a dispatch first: deskmoot task acknowledge <project>/<task> --dispatch <message>
2. Take the task up: deskmoot task start <project>/<task>
3. Work in your own worktree. Make the least change that meets the criteria, and build nothing for
   needs that nobody has stated. Commit it.
4. Prove each criterion: deskmoot task prove <project>/<task> --item 1 --run '<command>'
   Where no command can show it, give --proof an exact commit, pull request or CI run.
5. Submit: deskmoot task review <project>/<task>

Do not stop before the task is in review or blocked. Block it only for something outside your reach:
  deskmoot task block <project>/<task> --reason '<what is missing, and who has it>'
Then write a checkpoint. Only the coordinator unblocks a task or marks it done.

## Coordinate

- See what waits for you: deskmoot status
- Give each task criteria that can be checked, and name what must come first with --depends-on.
- Staff what deskmoot task list --ready shows, with task assign or spawn --task.
- Read the change and its proof before task done. With task return, say in a thread what is lacking.
- Retire a seat whose tasks are all done: deskmoot seat retire <address>

## Talk

- Read your mail between steps: deskmoot inbox. With nothing else to do, add --wait.
- A message that expects a result stays open until you post one. A receipt does not close it.
    deskmoot result <thread> <message> --body '<outcome and proof>'
- Where your work touches another seat's, write to your coordinator. The coordinators settle the least
  that must be agreed in a thread, and yours tells you the outcome.
- Messages cannot be changed, and labels become file names. Keep secrets out of both.

## Leave

- Whenever responsibility moves, replace your checkpoint. It is a short note, not a log.
    deskmoot checkpoint <address> --summary '<where things stand>' --next '<the next action>'
- When 80% of your context is used, write a handover of at most ${MOST_LINES} lines, with exact ids throughout.
    deskmoot handover <address> --template > /tmp/<name>.txt
    deskmoot handover <address> --check --file /tmp/<name>.txt
    deskmoot handover <address> --file /tmp/<name>.txt`;

export default defineCommand({
  input: {},
  examples: ["deskmoot guide", "deskmoot guide >> AGENTS.md"],
  run: () => ({ guide: GUIDE }),
  text: ({ guide }) => guide,
});

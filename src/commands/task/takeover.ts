import { Refusal } from "../../base/refusal.ts";
import { requirePolicyMaker } from "../../desk/seats/roles.ts";
import { readTask, taskName } from "../../desk/tasks/task.ts";
import { describeLaunch, requireTerminal, startAgent } from "../../features/live-seats/launch.ts";
import { choosePlace } from "../../features/live-seats/launch-pane.ts";
import { stopTaskRun } from "../../features/run/close-task.ts";
import { planTakeover } from "../../features/tasks/takeover.ts";
import { defineCommand, EXIT } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { requireFilled } from "../call/input.ts";
import { namesPane, placeFields } from "../shared-fields.ts";

export default defineCommand({
  input: {
    task: field.task(),
    stop: field.flag("Stop the run first, if it is under way; its work is kept"),
    ...placeFields,
  },
  details:
    "Opens the conversation of the agent that last worked on the task, in the task's worktree: in this " +
    "terminal or, with --session, in the seat's pane. `run --task` hands the task back.",
  examples: ["deskmoot task takeover shop/retry-bug", "deskmoot task takeover shop/retry-bug --stop"],

  async run({ task: name, stop, dryRun, ...choice }, context) {
    requireFilled(choice);
    const desk = await context.desk();
    requirePolicyMaker(desk, context.env);

    const task = readTask(desk, name.project, name.id);
    const { run, seat, plan, session } = planTakeover(context, desk, task);
    const about = { root: run.id, session, next: `deskmoot run --task ${taskName(task)}` };
    if (dryRun) return { ...describeLaunch(plan), ...about };

    const isOpen = run.end === undefined;
    if (isOpen && !stop) {
      throw new Refusal("running", `Run ${run.id} of ${taskName(task)} has not ended.`, {
        hint: `deskmoot task takeover ${task.project}/${task.id} --stop`,
      });
    }

    const place = namesPane(choice) ? await choosePlace(context, desk, seat, choice) : undefined;
    if (!place) requireTerminal();
    if (isOpen) await stopTaskRun(context, desk, run.id, "A person took its task over.");
    return { ...(await startAgent(context, desk, plan, place)), ...about };
  },

  text({ seat, agent, command, application, pane, exit_status, next }, view, { dryRun }) {
    if (dryRun) return command;
    if (exit_status !== undefined) return `To have the work checked and reviewed: ${view.command(next)}`;
    return `${seat}  ${agent}  ${application} ${pane}\nTo hand back, end the agent and run: ${view.command(next)}`;
  },
  exitStatus: ({ exit_status = 0 }) => (exit_status === 0 ? EXIT.done : EXIT.failed),
});

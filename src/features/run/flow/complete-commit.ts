import { quoted } from "../../../engine/agent-jobs/wording.ts";
import { lastLines } from "../../../engine/programs/shell.ts";
import type { Delivery, LeftOut } from "../../../engine/records/result.ts";
import { runDriver } from "./driver.ts";
import type { Objection, TaskFlowState } from "./state.ts";

const LISTED_FILES = 100;
const QUOTED_LINES = 10;

/** What a shell or Git says when the machine, and not the content, keeps a commit from being made. */
const MACHINE_FAULT =
  /: command not found$|: \d+: [^:\n]+: not found$|^env: .+: No such file|failed to sign the data|No space left on device/m;

/** Sees to what keeps work out of its commit through no fault in the code. None of it costs a round. */
export function completeCommit(state: TaskFlowState, first: Delivery): Delivery {
  if (!state.script.since(2)) return first;

  let [mayAskForSubject, mayTellOfFiles] = [state.hasDriver, state.hasDriver];
  for (let delivery = first; ; ) {
    const { refusal, refused, left_out } = delivery;

    if (refused === "message" && mayAskForSubject) {
      mayAskForSubject = false;
      delivery = runDriver(state, { objection: refusedMessage(refusal), from: delivery, free: "reword" });
    } else if (refused === "message") {
      delivery = commitAgain(state, delivery, askForSubject(state, refusal));
    } else if (refusal !== undefined) {
      if (!MACHINE_FAULT.test(refusal) || awaitRepair(state, refusal)) return delivery;
      delivery = commitAgain(state, delivery);
    } else if (mayTellOfFiles && left_out?.paths.some((path) => !state.toldLeftOut.has(path))) {
      mayTellOfFiles = false;
      for (const path of left_out.paths) state.toldLeftOut.add(path);
      delivery = runDriver(state, {
        objection: ignoredFiles(left_out),
        from: delivery,
        free: "ignored files",
      });
    } else {
      return delivery;
    }
  }
}

function refusedMessage(refusal = ""): Objection {
  return {
    reason: "A hook refused the message of your commit. It has no objection to the files.",
    details: `${quoted(refusal)}\n\nChange no file. Give a commit subject that this hook accepts as the first line of your answer, with nothing else on that line.`,
  };
}

function ignoredFiles({ paths, copy }: LeftOut): Objection {
  const rest = paths.length > LISTED_FILES ? [`and ${paths.length - LISTED_FILES} more`] : [];
  return {
    reason: "Git ignores these files that you wrote, so no commit holds them and they will not land.",
    details: `${quoted([...paths.slice(0, LISTED_FILES), ...rest].join("\n"))}\n\nCopies are in ${copy}. If the change needs a file, move it or narrow the rule that ignores it (\`git check-ignore -v\` names the rule). Never do so for a secret. If they are only scratch files, change nothing and say so.`,
    subject: "Add the files that Git ignored",
  };
}

function askForSubject(state: TaskFlowState, refusal = ""): string | undefined {
  const reason = `A hook refuses every commit message that was tried. The work is still in ${state.options.place.worktree}.\n${lastLines(refusal, QUOTED_LINES)}`;
  const hint = `${state.resumeCommand} continue "<subject>"`;
  state.checkpoint("blocked", reason, hint);
  return state.script.ask({ outcome: "paused", reason, hint }).trim() || undefined;
}

/** Gives the person's instructions, if they leave it to the driver after all. */
function awaitRepair(state: TaskFlowState, refusal: string): string {
  return state.halt(
    "paused",
    `The work could not be committed, for a cause that lies outside it.\n${lastLines(refusal, QUOTED_LINES)}`,
    `Put that right, then: ${state.resumeCommand}\nor hand it to the driver: ${state.resumeCommand} retry "<instructions>"`,
  );
}

function commitAgain(
  { script, options, roundMessage }: TaskFlowState,
  before: Delivery,
  subject?: string,
): Delivery {
  const { delivery } = script.job({
    key: `commit-${script.epoch}`,
    name: "commit",
    action: "commit",
    seat: options.claim.assignee,
    place: { ...options.place, round_message: roundMessage, given_message: subject },
  }).result;

  return { ...delivery, left_out: delivery.left_out ?? before.left_out };
}

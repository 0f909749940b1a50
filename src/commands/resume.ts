import { type RunReport, reportRun } from "../flows/report.ts";
import { cancelRoot, reopenRoot, rootState } from "../jobs/control.ts";
import { readJobs } from "../jobs/job.ts";
import { listRoots, type Root, readRoot, rootLockFile } from "../jobs/root.ts";
import { type Lock, tryLock } from "../store/lock.ts";
import { Refusal, UsageError } from "../store/refusal.ts";
import type { Store } from "../store/store.ts";
import { defineCommand } from "./command.ts";
import type { Context } from "./context.ts";
import { field } from "./fields.ts";
import { conduct, inheritedLock } from "./runs/conduct.ts";
import { findRun, supersession } from "./runs/find.ts";
import { runSummary, runsExitStatus } from "./runs/summary.ts";

const VERBS = ["retry", "continue", "abort", "answer"] as const;

interface Wish {
  verb: (typeof VERBS)[number] | undefined;
  text: string | undefined;
  detach: boolean;
}

export default defineCommand({
  input: {
    run: field.optionalPositional("A run, a job, a workflow's label or <project>/<task>"),
    verb: field.optionalPositional("retry, continue, abort or answer; it may be left out"),
    instructions: field.longText("The answer, or instructions for the next try", { positional: true }),
    detach: field.flag("Return at once, and run in the background"),
  },
  details: "With no run named, it finishes all work on this machine whose runner was interrupted or killed.",
  examples: [
    "deskmoot resume",
    'deskmoot resume run-4f1c2ab9 answer "Keep the old name"',
    "deskmoot resume run-4f1c2ab9 abort",
  ],
  async run({ run, verb: word, instructions, detach }, context): Promise<RunReport | RunReport[]> {
    const desk = await context.desk({ orEmpty: true });
    if (run === undefined) return resumeInterrupted(context, desk, detach);

    const verb = VERBS.find((each) => each === word);
    if (!verb && word !== undefined && instructions !== undefined) {
      throw new UsageError(`${word} is none of ${VERBS.join(", ")}.`, {
        hint: "Put the instructions in quotes.",
      });
    }
    const text = verb ? instructions : (word ?? instructions);
    return resumeOne(context, desk, findRun(desk, run), {
      verb,
      text: text?.trim() ? text : undefined,
      detach,
    });
  },
  text(output, view) {
    const summaries = [output].flat().map((report) => runSummary(report, view));
    return (
      summaries.join("\n\n") || "Nothing was interrupted. For paused and failed runs, see deskmoot status."
    );
  },
  exitStatus: (output) => runsExitStatus([output].flat()),
});

async function resumeInterrupted(context: Context, desk: Store, detach: boolean): Promise<RunReport[]> {
  const { rows, faults } = listRoots(desk);
  for (const { file, message } of faults) context.warn(`${file}: ${message}`);

  const interrupted = rows.filter((root) => rootState(desk, root) === "interrupted");
  const reports = await Promise.all(
    interrupted.map(({ id }) => {
      const lock = tryLock(rootLockFile(desk, id));
      return lock ? conduct(context, desk, { root: readRoot(desk, id), lock }, { detach }) : [];
    }),
  );
  return reports.flat();
}

async function resumeOne(context: Context, desk: Store, found: Root, wish: Wish): Promise<RunReport> {
  if (wish.verb === "abort") return reportRun(desk, await cancelRoot(desk, found.id, "A person aborted it."));

  const lock = inheritedLock(context, found.id) ?? lockIdle(desk, found);
  try {
    const root = readRoot(desk, found.id);
    const isDetached = context.env.DESKMOOT_DETACHED === root.id;
    return await conduct(context, desk, { root: isDetached ? root : reopened(desk, root, wish), lock }, wish);
  } finally {
    lock.release();
  }
}

function lockIdle(desk: Store, root: Root): Lock {
  const isElsewhere = rootState(desk, root) === "elsewhere";
  const lock = isElsewhere ? undefined : tryLock(rootLockFile(desk, root.id));
  if (lock) return lock;
  throw new Refusal(
    "running",
    `Run ${root.id} ${isElsewhere ? "belongs to another machine" : "is under way"}.`,
    {
      hint: `deskmoot job show ${root.id}`,
    },
  );
}

function reopened(desk: Store, root: Root, { verb, text }: Wish): Root {
  const { end, id } = root;
  const canReopen = end?.outcome === "paused" || end?.outcome === "failed";

  if (text !== undefined && !(end?.question || (canReopen && hasFailedAgent(desk, id)))) {
    throw new Refusal("no-question", `Run ${id} has no question or failed agent for that text to go to.`, {
      hint: root.task
        ? `deskmoot run --task ${root.project}/${root.task} "<feedback>"`
        : `deskmoot resume ${id}`,
    });
  }
  if (!canReopen) return root;

  const refusal = supersession(desk, root);
  if (refusal) throw refusal;
  if (end.needs_answer && text === undefined && verb !== "continue") {
    throw new Refusal("needs-answer", `Run ${id} waits for an answer. ${end.reason}`, {
      hint: `deskmoot resume ${id} answer "<your answer>"`,
    });
  }
  return reopenRoot(desk, root, text);
}

function hasFailedAgent(desk: Store, root: string): boolean {
  return readJobs(desk, root).some(
    ({ agent, state }) => agent && (state === "failed" || state === "cancelled"),
  );
}

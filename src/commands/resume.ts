import { withoutWatch } from "../flows/backlog/options.ts";
import type { BacklogRow } from "../flows/backlog/report.ts";
import { deliveryOptionsOf } from "../flows/orchestra/delivery-options.ts";
import { type RunReport, reportRun } from "../flows/report.ts";
import { findRun, onlyRun, supersession } from "../flows/runs/find.ts";
import { withMaxCost } from "../flows/runs/raise-cost.ts";
import { isGivenUp, isPausedTree, verbForTree } from "../flows/runs/tree-pause.ts";
import { requireNoLiveAgent } from "../flows/runs/vacancy.ts";
import { answerRoot, cancelRoot, type RootState, reopenRoot, rootState } from "../jobs/engine/control.ts";
import { lockIfIdle } from "../jobs/engine/idle-lock.ts";
import { takeOverRoot } from "../jobs/engine/take-over.ts";
import { isConducted } from "../jobs/records/child-root.ts";
import { readJobs, rootOf } from "../jobs/records/job.ts";
import type { Job } from "../jobs/records/job-schema.ts";
import { belongsElsewhere, isForeign } from "../jobs/records/ownership.ts";
import { listRoots, type Root, readRoot, rootLockFile, type Verb } from "../jobs/records/root.ts";
import { type Lock, tryLock } from "../store/lock.ts";
import { Refusal, UsageError } from "../store/refusal.ts";
import type { Store } from "../store/store.ts";
import { backlogTable } from "./backlog/table.ts";
import { defineCommand } from "./call/command.ts";
import type { Context } from "./call/context.ts";
import { field } from "./call/fields.ts";
import { onFleet, queueField, requireItsQueue } from "./fleet/dispatch/on-fleet.ts";
import { conduct, inheritedLock } from "./runs/conduct.ts";
import { sendOwedEvents } from "./runs/notify.ts";
import { runSummary, runsExitStatus } from "./runs/summary.ts";

/** The runs that each verb can mean when none is named. */
const APPLIES_TO = {
  retry: ["failed", "paused", "interrupted"],
  continue: ["paused", "interrupted"],
  abort: ["paused", "interrupted"],
  answer: ["paused"],
} satisfies Record<Verb, RootState[]>;

/** A backlog shows as its tasks, as it does for `run`. */
type Finished = RunReport | BacklogRow;

interface Wish {
  verb: Verb | undefined;
  text: string | undefined;
  maxCost: number | undefined;
  detach: boolean;
}

export default defineCommand({
  input: {
    run: field.optionalPositional("A run, a job, a workflow's label or <project>/<task>"),
    verb: field.optionalPositional("retry, continue, abort or answer; it may be left out"),
    instructions: field.longText("The answer, or instructions for the next try", { positional: true }),
    maxCost: field.dollars("A new bound on the run's whole cost"),
    detach: field.flag("Return at once, and run in the background"),
    queue: queueField,
    takeOver: field.flag("Go on here with the run of a machine that is gone"),
  },
  details:
    "Alone, it finishes all work on this machine whose runner was interrupted or killed. A verb with no run before it goes to the only run that it fits. Continuing a paused workflow approves the stages that wait for it; retry does not. Aborting a paused delegation tree gives its coordinator one last turn.",
  examples: [
    "deskmoot resume",
    'deskmoot resume run-4f1c2ab9 answer "Keep the old name"',
    "deskmoot resume run-4f1c2ab9 abort",
  ],
  run: ({ run, verb: word, instructions, maxCost, detach, takeOver, queue }, outer) =>
    onFleet(outer, queue, async (context): Promise<RunReport | Finished[]> => {
      const desk = await context.desk({ orEmpty: true });
      sendOwedEvents(context, desk);
      if (takeOver && (run === undefined || isVerb(run))) throw new UsageError("Name the run to take over.");
      if (run === undefined && maxCost === undefined) return resumeInterrupted(context, desk, detach);

      const words = [run, word, instructions].filter((each) => each !== undefined);
      const name = isVerb(run) && !isVerb(word) ? undefined : words.shift();
      const wish = { ...wishIn(words), maxCost, detach };
      const likelyVerb = wish.verb ?? (maxCost === undefined ? "continue" : "retry");
      const root = name === undefined ? onlyRun(desk, APPLIES_TO[likelyVerb]) : findRun(desk, name);
      return resumeOne(context, desk, takeOver ? await takeOverRoot(desk, root, context.env) : root, wish);
    }),
  text(output, view) {
    const reports = [output].flat();
    const summaries = reports.filter(isOwnRun).map((report) => runSummary(report, view));

    const rows: BacklogRow[] = reports.filter((report) => !isOwnRun(report));
    for (const id of new Set(rows.map(({ backlog }) => backlog?.root))) {
      summaries.push(
        backlogTable(
          rows.filter(({ backlog }) => backlog?.root === id),
          view,
        ),
      );
    }
    return (
      summaries.join("\n\n") || "Nothing was interrupted. For paused and failed runs, see deskmoot status."
    );
  },
  exitStatus: (output) => runsExitStatus([output].flat()),
});

function isOwnRun(report: Finished): report is RunReport {
  return !("backlog" in report);
}

function isVerb(word: string | undefined): word is Verb {
  return word !== undefined && Object.hasOwn(APPLIES_TO, word);
}

function wishIn(words: string[]): Pick<Wish, "verb" | "text"> {
  const verb = isVerb(words[0]) ? words[0] : undefined;
  const [text, ...surplus] = words.slice(verb ? 1 : 0);
  if (surplus.length === 0) return { verb, text: text?.trim() ? text : undefined };

  const verbs = Object.keys(APPLIES_TO).join(", ");
  throw new UsageError(
    verb ? "The instructions are more than one argument." : `${text} is none of ${verbs}.`,
    {
      hint: "Put the instructions in quotes.",
    },
  );
}

async function resumeInterrupted(context: Context, desk: Store, detach: boolean): Promise<Finished[]> {
  const { rows, faults } = listRoots(desk);
  for (const { file, message } of faults) context.warn(`${file}: ${message}`);

  const isDue = (root: Root): boolean => isPausedTree(root) && isGivenUp(root);
  const unattended = rows.filter((root) =>
    isPausedTree(root)
      ? !isForeign(desk, root) && isDue(readRoot(desk, root.id))
      : rootState(desk, root) === "interrupted" && !isConducted(desk, root),
  );
  for (const { id } of unattended) requireItsQueue(context, readRoot(desk, id));

  const reports = await Promise.all(
    unattended.map(({ id }) => {
      const lock = tryLock(rootLockFile(desk, id));
      if (!lock) return [];

      const found = readRoot(desk, id);
      if (found.end && !isDue(found)) {
        lock.release();
        return [];
      }
      const root = isDue(found) ? answerRoot(desk, id, { verb: "abort" }) : withoutWatch(desk, found);
      return conduct(context, desk, { root, lock }, { detach });
    }),
  );
  return reports.flat().flatMap((report): Finished[] => report.tasks ?? [report]);
}

async function resumeOne(context: Context, desk: Store, found: Root, wish: Wish): Promise<RunReport> {
  if (found.outside) {
    throw new Refusal(
      "outside",
      `${found.id} records work that is done outside Deskmoot, so it cannot be run.`,
      {
        hint: `deskmoot job show ${found.id}`,
      },
    );
  }
  if (wish.verb === "abort" && !isPausedTree(found)) return abort(context, desk, found);

  if (!found.end || found.end.outcome === "paused" || found.end.outcome === "failed") {
    requireItsQueue(context, found);
  }

  const lock = inheritedLock(context, found.id) ?? (await lockIdle(desk, found));
  try {
    const root = readRoot(desk, found.id);
    const isDetached = context.env.DESKMOOT_DETACHED === root.id;
    const open = isDetached ? root : await reopened(context, desk, root, wish);
    const bounded = wish.maxCost === undefined || open.end ? open : withMaxCost(desk, open.id, wish.maxCost);
    return await conduct(context, desk, { root: bounded, lock }, wish);
  } finally {
    lock.release();
  }
}

async function abort(context: Context, desk: Store, { id, end, project, task }: Root): Promise<RunReport> {
  if (!end || end.outcome === "paused" || end.outcome === "failed") {
    const aborted = await cancelRoot(desk, id, "A person aborted it.");
    context.fleet?.sweep(desk);
    sendOwedEvents(context, desk);
    return reportRun(desk, aborted);
  }
  throw new Refusal("finished", `Run ${id} has ended as ${end.outcome}, so there is nothing to abort.`, {
    hint: end.outcome === "ready" ? `deskmoot task discard ${project} ${task}` : undefined,
  });
}

async function lockIdle(desk: Store, root: Root): Promise<Lock> {
  if (rootState(desk, root) === "elsewhere") throw belongsElsewhere(root);

  const lock = await lockIfIdle(desk, root);
  if (lock) return lock;
  throw new Refusal("running", `Run ${root.id} is under way.`, { hint: `deskmoot job show ${root.id}` });
}

async function reopened({ env }: Context, desk: Store, root: Root, { verb, text }: Wish): Promise<Root> {
  const { end, id } = root;
  if (isPausedTree(root)) {
    if (env.DESKMOOT_JOB && rootOf(env.DESKMOOT_JOB) === id) {
      throw new Refusal("needs-person", `Run ${id} waits for a person, for whom its own job cannot speak.`);
    }
    return answerRoot(desk, id, { verb: verbForTree(root, verb, text), text });
  }

  const canReopen = end?.outcome === "paused" || end?.outcome === "failed";

  const jobs = canReopen ? readJobs(desk, id).filter(({ superseded }) => !superseded) : [];
  // Whoever asks to retry what failed has not thereby approved what waits.
  const approve =
    verb !== "retry" && end?.outcome === "paused" && jobs.some(({ state }) => state === "paused");

  if (text !== undefined && !(end?.question || approve || jobs.some(isFailedAgent))) {
    throw new Refusal("no-question", `Run ${id} has no question or failed agent for that text to go to.`, {
      hint: root.task
        ? `deskmoot run --task ${root.project}/${root.task} "<feedback>"`
        : `deskmoot resume ${id}`,
    });
  }
  if (!canReopen) return root;

  const refusal = supersession(desk, root);
  if (refusal) throw refusal;
  if (approve && env.DESKMOOT_JOB) {
    throw new Refusal("needs-person", `Run ${id} waits for a person's approval, which a job cannot give.`);
  }
  if (end.needs_answer && text === undefined && verb !== "continue") {
    throw new Refusal("needs-answer", `Run ${id} waits for an answer. ${end.reason}`, {
      hint: `deskmoot resume ${id} answer "<your answer>"`,
    });
  }
  const delivering = deliveryOptionsOf(root);
  if (delivering) await requireNoLiveAgent(desk, delivering, `deskmoot resume ${id}`);
  return reopenRoot(desk, root, text, { approve, verb });
}

function isFailedAgent({ agent, state }: Job): boolean {
  return agent !== undefined && (state === "failed" || state === "cancelled");
}

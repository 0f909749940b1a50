import { Refusal } from "../../base/refusal.ts";
import { acquireLock } from "../../store/lock.ts";
import type { Context } from "../context.ts";
import { childRunId, findChildRun, readJob, readJobs } from "../records/job.ts";
import type { Failure } from "../records/result.ts";
import { type Run, readRun, runLockFile } from "../records/run.ts";
import type { RunReport } from "../report.ts";
import { CANCELLED_WITH_BACKLOG, cancelChildRun, reopenRun } from "../runs/control.ts";
import { COST_REACHED, requireCostLeft } from "../runs/cost-bound.ts";
import type { Work } from "../work.ts";
import { driveRun, type HeldRun } from "./drive-run.ts";

interface Child {
  /** Begins the run with `beginRun`, under this id and with this parent. */
  begin(context: Context, identity: { id: string; parent: string }): Promise<HeldRun>;
  /** Asked before a run that its parent had stopped is opened again. It may refuse. */
  mayGoOn(run: Run): Promise<boolean>;
}

/**
 * Sees a job's own run to its end. A repeat of the job takes up the same run, a cancel of the job reaches it,
 * and its cost counts against the bound of the job's run.
 */
export async function runChild(work: Work, child: Child): Promise<RunReport> {
  const { desk, job, signal } = work;
  const context = childContext(work.context, job.name, signal);

  const isBegun = findChildRun(desk, job.id) !== undefined;
  if (!isBegun) requireCostLeft(work);
  const held = await (isBegun
    ? takeUp(work, child)
    : child.begin(context, { id: childRunId(job.id), parent: job.id }));
  const report = await driveRun(context, desk, held);

  // A cancel that came while the child was being made has not reached it.
  if (readJob(desk, job.id).state === "cancelled") await cancelChildRun(desk, job.id);
  if (!readRun(desk, held.run.id).end) signal.throwIfAborted();

  const overBound = report.outcome === "failed" ? costFailure(work, held.run.id) : undefined;
  if (overBound) throw new Refusal(overBound.kind, overBound.message, { hint: report.hint });
  return report;
}

/** Waits if a person has resumed the child by itself. */
async function takeUp(work: Work, child: Child): Promise<HeldRun> {
  const { desk, job, signal } = work;
  const id = childRunId(job.id);
  const lock = await acquireLock(runLockFile(desk, id), signal);

  try {
    const run = readRun(desk, id);
    const goesOn = wasStoppedByParent(work, run) && (await child.mayGoOn(run));
    return { run: goesOn ? reopenRun(desk, run, undefined, { approve: false }) : run, lock };
  } catch (error) {
    lock.release();
    throw error;
  }
}

/** Resuming the parent undoes its own cancel or bound. It does not ask for a failed child to be retried. */
function wasStoppedByParent(work: Work, { id, end }: Run): boolean {
  if (!work.job.reopened || end?.outcome !== "failed" || end.question) return false;
  return end.reason === CANCELLED_WITH_BACKLOG || costFailure(work, id) !== undefined;
}

function costFailure({ desk }: Work, child: string): Failure | undefined {
  return readJobs(desk, child).find(({ failure }) => failure?.kind === COST_REACHED)?.failure;
}

/** What each command has noted so far. Most notices are about an agent, and alike for every child. */
const NOTED = new WeakMap<Context, Set<string>>();

/** The context of one child among several: every line that it shows says whose it is. */
function childContext(context: Context, name: string, signal: AbortSignal): Context {
  const { progress } = context;
  const named = (text: string): string => `${name}: ${text}`;
  const noted = NOTED.get(context) ?? new Set();
  NOTED.set(context, noted);

  return {
    ...context,
    signal,
    note(text) {
      if (!noted.has(text)) context.note(named(text));
      noted.add(text);
    },
    warn: (text) => context.warn(named(text)),
    progress: {
      update: (key, step) => progress.update(key, { ...step, label: named(step.label) }),
      finish: (key, outcome) => progress.finish(key, { ...outcome, text: named(outcome.text) }),
    },
  };
}

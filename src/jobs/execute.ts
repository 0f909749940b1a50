import { now } from "../store/names.ts";
import { Refusal } from "../store/refusal.ts";
import { checkCommit } from "./actions/check.ts";
import { clearWorktree } from "./actions/clear.ts";
import { commitLooseWork } from "./actions/commit.ts";
import { landCommit } from "./actions/land.ts";
import { mergeOntoTarget } from "./actions/merge.ts";
import { runAgent } from "./agent/run-agent.ts";
import { isOver } from "./job.ts";
import type { Attempt, Job, JobResult } from "./job-schema.ts";
import type { Root } from "./root.ts";
import { type Surroundings, Work, withAttemptEnded } from "./work.ts";

/** Every action can be repeated after a kill at any point. One that throws a Refusal has failed. */
type Action = (work: Work) => Promise<{ result: JobResult; attempt?: Partial<Attempt> }>;

const ACTIONS: Record<Job["action"], Action> = {
  ask: runAgent,
  implement: runAgent,
  review: runAgent,
  commit: commitLooseWork,
  check: checkCommit,
  merge: mergeOntoTarget,
  land: landCommit,
  clear: clearWorktree,
};

/** Runs a job here and records how it ended. An interrupted job is ready again. */
export async function execute(surroundings: Surroundings, root: Root, ready: Job): Promise<Job> {
  const work = new Work(surroundings, root, ready);
  // A job that was cancelled meanwhile stays cancelled.
  const advance = (change: (job: Job) => Job): void =>
    work.update((job) => (isOver(job) ? job : change(job)));

  advance((job) => ({ ...job, state: "running" }));
  if (isOver(work.job)) return work.job;
  surroundings.reporter.started(work.job);

  try {
    const { result, attempt } = await ACTIONS[work.job.action](work);
    advance((job) => ({ ...withAttemptEnded(job, attempt), state: "done", ended_at: now(), result }));
  } catch (error) {
    if (work.signal.aborted) {
      advance((job) => ({ ...job, state: "ready" }));
    } else if (error instanceof Refusal) {
      const failure = { kind: error.code, message: error.message, hint: error.hint };
      advance((job) => ({ ...job, state: "failed", ended_at: now(), failure }));
    } else {
      throw error;
    }
  }

  surroundings.reporter.ended(work.job);
  return work.job;
}

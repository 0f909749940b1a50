import { now } from "../base/names.ts";
import { Refusal } from "../base/refusal.ts";
import { checkCommit } from "../features/checks/check.ts";
import { endProcess } from "../process/follow.ts";
import { readGrants } from "../process/sandbox/grants.ts";
import { findSandboxFault, noSandbox } from "../process/sandbox/probe.ts";
import { clearWorktree, shelveWorktree } from "./actions/clear.ts";
import { combineCode } from "./actions/combine.ts";
import { commitLooseWork } from "./actions/commit.ts";
import { releaseWorktree } from "./actions/release.ts";
import { runCommand } from "./actions/run.ts";
import { runAgent } from "./agent-jobs/run-agent.ts";
import { processFolders } from "./control.ts";
import { asObstacle, despiteMishaps } from "./mishaps.ts";
import { failureFrom } from "./records/attempt.ts";
import { isOver } from "./records/job.ts";
import type { Job } from "./records/job-schema.ts";
import type { Run } from "./records/run.ts";
import { trimAttempts } from "./trim-attempts.ts";
import { watchingForChanges } from "./unconfined/watch.ts";
import {
  type Action,
  type Actions,
  asRunning,
  failed,
  type Outcome,
  type Surroundings,
  Work,
  withAttemptEnded,
} from "./work.ts";
import { dropUnusedBranch, resolveCode, withCodePassedOn } from "./workspaces/code.ts";

const ACTIONS: Actions = {
  ask: runAgent,
  implement: runAgent,
  review: runAgent,
  run: runCommand,
  combine: combineCode,
  commit: commitLooseWork,
  check: checkCommit,
  clear: clearWorktree,
  shelve: shelveWorktree,
  release: releaseWorktree,
};

/** Runs a job here and records how it ended. An interrupted job is ready again. */
export async function execute(surroundings: Surroundings, run: Run, ready: Job): Promise<Job> {
  const work = new Work(surroundings, run, ready);
  // A job that was cancelled meanwhile stays cancelled.
  const advance = (change: (job: Job) => Job): void =>
    work.update((job) => (isOver(job) ? job : change(job)));

  if (!beginsAtOnce(ready)) advance(asRunning);
  if (isOver(work.job)) return work.job;
  surroundings.reporter.started(work.job);
  for (const notice of work.job.notices ?? []) surroundings.reporter.notice(notice);

  try {
    const { result: own, attempt } = await despiteMishaps(work, async () => {
      await endLeftovers(work);
      await resolveCode(work);
      const outcome = await guarded(work, actionOf(surroundings, work.job));
      await dropUnusedBranch(work, outcome.result);
      return outcome;
    });
    const result = withCodePassedOn(work.job, own);
    advance((job) => ({ ...withAttemptEnded(job, attempt), state: "done", ended_at: now(), result }));
  } catch (error) {
    const obstacle = asObstacle(error, work.job.board ? undefined : work.run.id);
    if (work.signal.aborted) {
      advance((job) => ({ ...job, state: "ready" }));
    } else if (obstacle) {
      throw obstacle;
    } else if (error instanceof Refusal) {
      advance((job) => failed(job, failureFrom(error)));
    } else {
      throw error;
    }
  }

  trimAttempts(work);
  surroundings.reporter.ended(work.job);
  return work.job;
}

/** An agent or its code runs only in a sandbox that is proven, or else is watched. */
async function guarded(work: Work, action: Action): Promise<Outcome> {
  const { desk, env, run, job } = work;
  if (!runsAgentOrItsCode(job)) return action(work);
  if (!readGrants({ desk, env, project: run.project })) return watchingForChanges(work, action);

  const fault = await findSandboxFault(env);
  if (fault) throw noSandbox(fault);
  return action(work);
}

function runsAgentOrItsCode({ action, place }: Job): boolean {
  if (action === "run") return place !== undefined && place.kind !== "folder";
  return ["ask", "implement", "review", "check", "commit"].includes(action);
}

function actionOf({ actions }: Surroundings, job: Job): Action {
  const action = actions?.[job.action] ?? ACTIONS[job.action];
  if (action) return action;
  throw new Refusal("unknown-action", `This runner cannot do the action ${job.action} of job ${job.id}.`, {
    hint: `deskmoot resume ${job.root}`,
  });
}

/** A plain command has nothing to prepare, so one write says both that it runs and that its attempt began. */
function beginsAtOnce({ action, code, place, attempts }: Job): boolean {
  return action === "run" && !code && place?.kind === "folder" && attempts.length === 0;
}

/** Only an open attempt is worth adopting. A `setup` that outlived its runner counts for nothing. */
async function endLeftovers(work: Work): Promise<void> {
  const adoptable = work.openAttempt && work.folder;
  const leftovers = processFolders(work.desk, work.job.id).filter((folder) => folder !== adoptable);
  await Promise.all(leftovers.map(endProcess));
}

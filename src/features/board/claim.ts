import { now } from "../../base/names.ts";
import { objectionTo, type Registration } from "../../desk/registered-agents.ts";
import { useOf } from "../../engine/agent-jobs/assignment.ts";
import { isAgentJob } from "../../engine/records/agent-job.ts";
import {
  attemptFolder,
  claimLockFile,
  isOver,
  isWithLocalWorker,
  updateJob,
} from "../../engine/records/job.ts";
import { isJobOf, type Job } from "../../engine/records/job-schema.ts";
import { DIED, openAttemptOf } from "../../engine/records/result.ts";
import { isForeign, isOnBoard, type Run } from "../../engine/records/run.ts";
import { withAttemptEnded } from "../../engine/work.ts";
import { processState } from "../../process/state.ts";
import { type Lock, tryLock } from "../../store/lock.ts";
import { machineId } from "../../store/machine.ts";
import type { Store } from "../../store/store.ts";
import type { Board } from "./board.ts";

export const DEFAULT_TYPE = "custom";

export interface Claimant {
  name: string;
  /** Empty for any type. */
  types: string[];
  /** Absent for a person or live agent. `agent` runs the items that name none. */
  worker?: { agent: string | undefined; registration?: Registration };
}

export interface Claim {
  run: Run;
  job: Job;
  lock: Lock;
}

/** Takes the most urgent job that is ready and suits the claimant, other than those still `inHand`. */
export function claimNext(
  board: Board,
  claimant: Claimant,
  inHand?: ReadonlyMap<string, unknown>,
): Claim | undefined {
  const hasNeedsMet = board.needsMet();
  for (const job of board.open((each) => isOfType(each, claimant.types) && hasNeedsMet(each))) {
    if (inHand?.has(job.id) || !suits(job, claimant) || board.stateOf(job) !== "ready") continue;

    const claim = board.unlessBroken(() => claimJob(board, job, claimant));
    if (claim) return claim;
  }
  return undefined;
}

export function suits(job: Job, { types, worker }: Claimant): boolean {
  if (worker && takesAnyAgent(job) && !openAttemptOf(job) && !hasAgentFor(job, worker)) return false;
  return isOfType(job, types);
}

function takesAnyAgent(job: Job): boolean {
  return isAgentJob(job) && job.any_agent === true;
}

/** Making a workflow's branch. Any worker does it, whatever types it takes, and no person does. */
export function isBookkeeping(job: Job): boolean {
  return isJobOf("combine", job);
}

function isOfType(job: Job, types: string[]): boolean {
  return isBookkeeping(job) || types.length === 0 || types.some((wanted) => sameType(wanted, job.type));
}

function hasAgentFor(job: Job, { agent, registration }: NonNullable<Claimant["worker"]>): boolean {
  return agent !== undefined && !(registration && objectionTo(registration, useOf(job)));
}

export function sameType(wanted: string, type: string = DEFAULT_TYPE): boolean {
  return wanted.toLowerCase() === type.toLowerCase();
}

/** For a job whose needs are done. Undefined if somebody else was first. */
export function claimJob(board: Board, { id, root: runId }: Job, claimant: Claimant): Claim | undefined {
  const { desk } = board;
  const lock = tryLock(claimLockFile(desk, id));
  if (!lock) return undefined;

  let claim: Claim | undefined;
  try {
    const run = board.run(runId);
    if (!isOnBoard(run) || isForeign(desk, run)) return undefined;

    updateJob(desk, id, (job) => {
      if (!isFree(desk, job) || (!claimant.worker && needsWorker(desk, job))) return job;
      claim = { run, job: claimedBy(desk, job, claimant), lock };
      return claim.job;
    });
    return claim;
  } finally {
    if (!claim) lock.release();
  }
}

/** Asked with the job's lock in hand, so a local worker that the record names is dead. */
function isFree(desk: Store, job: Job): boolean {
  if (!job.board || job.superseded) return false;
  return job.state === "running" ? isWithLocalWorker(desk, job) : !isOver(job);
}

/** Only a worker can adopt an attempt that is under way or paid for. */
function needsWorker(desk: Store, job: Job): boolean {
  if (isBookkeeping(job)) return true;
  if (!openAttemptOf(job)) return false;
  return ["alive", "finished"].includes(processState(attemptFolder(desk, job.id, job.attempts.length)));
}

function claimedBy(desk: Store, job: Job, { name, worker }: Claimant): Job {
  const any_agent = takesAnyAgent(job);
  const claimed = { by: name, at: now() };
  if (!worker) {
    const agent = any_agent ? undefined : job.agent;
    const started_at = job.started_at ?? claimed.at;
    return { ...withAttemptEnded(job, { failure: DIED }), state: "running", agent, claimed, started_at };
  }

  // An open attempt's output can be read only as that of the agent that made it.
  const agent = any_agent && !openAttemptOf(job) ? worker.agent : job.agent;
  return { ...job, state: "running", agent, claimed: { ...claimed, machine: machineId(desk) } };
}

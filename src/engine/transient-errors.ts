import { setTimeout as sleep } from "node:timers/promises";
import { Refusal, systemCode } from "../base/refusal.ts";
import { isOver, readJob } from "./records/job.ts";
import type { Outcome, Work } from "./work.ts";

// What the machine does to a job says nothing about the work, so it must not reach a flow as a failure.

const MOST_TRIES = 4;
const PAUSE_MS = 50;

/** A killed process, a worktree deleted in mid-step, or another Git at work. Git has no word for the second. */
const TRANSIENT = ["git", "git-killed", "git-locked", "died", "folder-missing", "worktree-missing", "ENOENT"];

/** Only a person can clear these, and then the job goes on from where it was. */
const OBSTACLES = ["disk-full", "read-only", "git-locked", "git-killed", "no-sandbox"];

export function isTransient(error: unknown): boolean {
  return TRANSIENT.includes((error instanceof Refusal ? error.code : systemCode(error)) ?? "");
}

/** Does the action again after an error that may have passed. Every action can be repeated. */
export async function retryTransient(work: Work, action: () => Promise<Outcome>): Promise<Outcome> {
  for (let tries = 1; ; tries++) {
    try {
      return await action();
    } catch (error) {
      if (tries === MOST_TRIES || !isTransient(error)) throw error;

      await sleep(PAUSE_MS, undefined, { signal: work.signal });
      work.job = readJob(work.desk, work.job.id);
      if (isOver(work.job)) throw error;
    }
  }
}

/** The refusal with which a runner stops and leaves its run open, if `error` is such an obstacle. */
export function asObstacle(error: unknown, runToResume: string | undefined): Refusal | undefined {
  if (!(error instanceof Refusal) || !OBSTACLES.includes(error.code)) return undefined;

  const hint = runToResume
    ? `${error.hint}\nThe run goes on with: deskmoot resume ${runToResume}`
    : error.hint;
  return new Refusal(error.code, error.message, { hint, cause: error });
}

import { setTimeout as sleep } from "node:timers/promises";
import { now } from "../base/names.ts";
import { Refusal, systemCode } from "../base/refusal.ts";
import type { Lock } from "../store/lock.ts";
import type { Store } from "../store/store.ts";
import type { Action } from "./action.ts";
import type { Context } from "./context.ts";
import { rememberRunSecrets } from "./known-secrets.ts";
import { isAgentJob } from "./records/agent-job.ts";
import { attemptFolder, isOver, readJob, updateJob } from "./records/job.ts";
import type { ActionName, AgentJob, Job, JobRecord, JobResult } from "./records/job-schema.ts";
import { type Attempt, type Failure, openAttemptOf } from "./records/result.ts";
import type { Run } from "./records/run.ts";

/** How a runner tells whoever is watching. */
export interface Reporter {
  started(job: Job, action: Action): void;
  activity(job: Job, detail: string): void;
  ended(job: Job, action: Action): void;
  notice(text: string): void;
}

export interface JobContext {
  /** Of the command that runs the job. The fields below are the job's own, and come before the context's. */
  context: Context;
  desk: Store;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  reporter: Reporter;

  spare?: Spare;
}

/** The clean tree that a runner makes ahead of its next check. */
export interface Spare {
  /** Gives it at `commit`, with the `setup` that is still to run there, if that equals a new checkout. */
  take(work: Work, commit: string): Promise<{ worktree: string; lease: Lock; setup: string[] } | undefined>;
  /** What a killed runner left in its place, if nothing is using that. */
  leftover(): { worktree: string; lease: Lock } | undefined;
}

/** What an action gives. `attempt` completes the record of the attempt that is open. */
export interface Outcome<Name extends ActionName = ActionName> {
  result: JobResult<Name>;
  attempt?: Partial<Attempt>;
}

/** One job in a runner's hands: its record, kept current, and all that its action may use. */
export class Work<J extends Job = Job> {
  readonly context: Context;
  readonly desk: Store;
  readonly env: NodeJS.ProcessEnv;
  readonly signal: AbortSignal;
  readonly run: Run;

  readonly spare: Spare | undefined;
  job: J;
  private readonly reporter: Reporter;

  constructor(jobContext: JobContext, run: Run, job: J) {
    this.context = jobContext.context;
    this.desk = jobContext.desk;
    this.env = jobContext.env;
    this.signal = jobContext.signal;
    this.reporter = jobContext.reporter;

    this.spare = jobContext.spare;
    this.run = run;
    this.job = job;
    rememberRunSecrets(run, this.env);
  }

  /** It may be an earlier runner's. */
  get openAttempt(): Attempt | undefined {
    return openAttemptOf(this.job);
  }

  /** The folder of the latest attempt's process. */
  get folder(): string {
    return attemptFolder(this.desk, this.job.id, this.job.attempts.length);
  }

  /** The same job, for a part of it that may be stopped sooner. */
  withSignal(signal: AbortSignal): Work<J> {
    const { context, desk, env, reporter, spare } = this;
    return new Work({ context, desk, env, signal, reporter, spare }, this.run, this.job);
  }

  update(change: (job: Job) => JobRecord): void {
    // No change gives a job another action.
    this.job = updateJob(this.desk, this.job.id, change) as J;
  }

  beginAttempt(agent?: string, portfolio?: string, runtime?: string): void {
    this.signal.throwIfAborted();
    this.update((job) => {
      if (isOver(job)) throw new Refusal("cancelled", `Job ${job.id} was cancelled.`);
      return {
        ...asRunning(job),
        agent,
        attempts: [...job.attempts, { agent, portfolio, runtime, started_at: now() }],
      };
    });
  }

  endAttempt(outcome: Partial<Attempt>): void {
    this.update((job) => withAttemptEnded(job, outcome));
  }

  activity(detail: string): void {
    this.reporter.activity(this.job, detail);
  }

  /** Something that the user should know even if nobody watches this run. */
  notice(text: string): void {
    if (this.job.notices?.includes(text)) return;
    this.update((job) => ({ ...job, notices: [...(job.notices ?? []), text] }));
    this.reporter.notice(text);
  }
}

export type AgentWork = Work<AgentJob>;

export function isAgentWork(work: Work): work is AgentWork {
  return isAgentJob(work.job);
}

export function asRunning(job: Job): Job {
  return { ...job, state: "running", started_at: job.started_at ?? now() };
}

export function withAttemptEnded(job: Job, outcome: Partial<Attempt> = {}): Job {
  const last = openAttemptOf(job);
  if (!last) return job;
  return { ...job, attempts: job.attempts.with(-1, { ...last, ...outcome, ended_at: now() }) };
}

export function failed(job: Job, failure: Failure): Job {
  return { ...job, state: "failed", ended_at: now(), failure };
}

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

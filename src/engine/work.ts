import { now } from "../base/names.ts";
import { Refusal } from "../base/refusal.ts";
import type { Lock } from "../store/lock.ts";
import type { Store } from "../store/store.ts";
import { rememberRunSecrets } from "./known-secrets.ts";
import type { Attempt, Failure } from "./records/attempt.ts";
import { openAttemptOf } from "./records/attempt.ts";
import { attemptFolder, isOver, updateJob } from "./records/job.ts";
import type { Job } from "./records/job-schema.ts";
import type { JobResult } from "./records/result.ts";
import type { Run } from "./records/run.ts";

/** How a runner tells whoever is watching. */
export interface Reporter {
  started(job: Job): void;
  activity(job: Job, detail: string): void;
  ended(job: Job): void;
  notice(text: string): void;
}

export interface Surroundings {
  desk: Store;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  reporter: Reporter;
  /** The actions that need a layer which jobs cannot import. */
  actions?: Actions;
  askPane?: AskPane;
  fleet?: Fleet;
  spare?: Spare;
}

/** The clean tree that a runner makes ahead of its next check. */
export interface Spare {
  /** Gives it at `commit`, with the `setup` that is still to run there, if that equals a new checkout. */
  take(work: Work, commit: string): Promise<{ worktree: string; lease: Lock; setup: string[] } | undefined>;
  /** What a killed runner left in its place, if nothing is using that. */
  leftover(): { worktree: string; lease: Lock } | undefined;
}

/** Other machines that do a runner's jobs. It is handed in, since jobs cannot import services. */
export interface Fleet {
  /** The queue's URL without its password. */
  address: string;
  /** Takes the place of running a job here, and records how it ended just the same. */
  execute(surroundings: Surroundings, run: Run, ready: Job): Promise<Job>;
  sweep(desk: Store): void;
}

/** Describes the agent in a seat's bound pane. It is handed in, since jobs cannot import hosts. */
export type AskPane = (desk: Store, address: string, env: NodeJS.ProcessEnv) => Promise<string | undefined>;

/** Every action can be repeated after a kill at any point. One that throws a Refusal has failed. */
export type Action = (work: Work) => Promise<Outcome>;

export type Actions = Partial<Record<Job["action"], Action>>;

/** What an action gives. `attempt` completes the record of the attempt that is open. */
export interface Outcome {
  result: JobResult;
  attempt?: Partial<Attempt>;
}

/** One job in a runner's hands: its record, kept current, and all that its action may use. */
export class Work {
  readonly desk: Store;
  readonly env: NodeJS.ProcessEnv;
  readonly signal: AbortSignal;
  readonly run: Run;
  readonly askPane: AskPane | undefined;
  readonly spare: Spare | undefined;
  job: Job;
  private readonly reporter: Reporter;

  constructor(surroundings: Surroundings, run: Run, job: Job) {
    this.desk = surroundings.desk;
    this.env = surroundings.env;
    this.signal = surroundings.signal;
    this.reporter = surroundings.reporter;
    this.askPane = surroundings.askPane;
    this.spare = surroundings.spare;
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
  withSignal(signal: AbortSignal): Work {
    const { desk, env, reporter, askPane, spare } = this;
    return new Work({ desk, env, signal, reporter, askPane, spare }, this.run, this.job);
  }

  update(change: (job: Job) => Job): void {
    this.job = updateJob(this.desk, this.job.id, change);
  }

  beginAttempt(agent?: string, portfolio?: string): void {
    this.signal.throwIfAborted();
    this.update((job) => {
      if (isOver(job)) throw new Refusal("cancelled", `Job ${job.id} was cancelled.`);
      return {
        ...asRunning(job),
        agent,
        attempts: [...job.attempts, { agent, portfolio, started_at: now() }],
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

import { Alarm } from "../../base/time.ts";
import { execute } from "../../engine/execute.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import { watchPostings } from "../../engine/records/postings.ts";
import type { Surroundings } from "../../engine/work.ts";
import type { Board } from "./board.ts";
import { type Claim, type Claimant, claimNext } from "./claim.ts";
import { outlookFor } from "./outlook.ts";

const POLL_MS = 500;
const FULL_SURVEY_MS = 5000;
/** How long another kind of worker is given to take a job that this one's work waits for. */
const PATIENCE_MS = 2000;

export interface Shift {
  claimant: Claimant;
  /** The most jobs that run at once. */
  parallel: number;
  untilIdle: boolean;
  /** Ends the run if nothing is left to do in it. */
  settle(root: string): Promise<void>;
  /** Called each time the worker runs out of work. */
  onIdle(): Promise<void>;
}

/** Decides which job is next and when. How a job runs is `execute`'s business alone. */
export class Worker {
  private readonly running = new Map<string, { stop: AbortController; over: Promise<void> }>();
  private readonly changed = new Set<string>();
  private surveyedAt = Number.NEGATIVE_INFINITY;
  private hopefulAt = performance.now();
  private hasWorked = false;
  private hasFreedRoom = false;
  private crash: { error: unknown } | undefined;
  private readonly alarm = new Alarm();

  constructor(
    private readonly surroundings: Surroundings,
    private readonly board: Board,
    private readonly shift: Shift,
  ) {}

  async run(): Promise<void> {
    const { desk, signal } = this.surroundings;
    const watcher = watchPostings(desk, (root) => this.notice(root));
    const interrupt = (): void => this.alarm.ring();
    signal.addEventListener("abort", interrupt);

    try {
      while (!signal.aborted && !this.crash) {
        this.survey();
        this.stopCancelled();
        this.fill();
        if (this.running.size > 0) this.hopefulAt = performance.now();
        else if (await this.rest()) break;
        await this.pause();
      }
    } finally {
      watcher?.close();
      signal.removeEventListener("abort", interrupt);
      for (const { stop } of this.running.values()) stop.abort();
      await Promise.all([...this.running.values()].map(({ over }) => over));
    }
    if (this.crash) throw this.crash.error;
  }

  private notice(root: string): void {
    this.changed.add(root);
    // A full worker has no use for news until one of its jobs ends.
    if (this.running.size < this.shift.parallel) this.alarm.ring();
  }

  private survey(): void {
    const isDue = performance.now() - this.surveyedAt > FULL_SURVEY_MS;
    this.board.survey(isDue ? undefined : this.changed);
    if (isDue) this.surveyedAt = performance.now();
    this.changed.clear();
    this.hasFreedRoom = false;
  }

  private fill(): void {
    while (this.running.size < this.shift.parallel) {
      const claim = claimNext(this.board, this.shift.claimant, this.running);
      if (!claim) return;
      this.start(claim);
    }
  }

  private start(claim: Claim): void {
    const stop = new AbortController();
    const over = runClaimed({ ...this.surroundings, signal: stop.signal }, claim)
      .then(() => this.shift.settle(claim.run.id))
      .catch((error: unknown) => {
        this.crash ??= { error };
      })
      .finally(() => {
        this.running.delete(claim.job.id);
        this.hasFreedRoom = true;
        this.alarm.ring();
      });
    this.running.set(claim.job.id, { stop, over });
    this.hasWorked = true;
  }

  /** A cancel ends a job's processes, but may find it waiting between two attempts. */
  private stopCancelled(): void {
    for (const [id, { stop }] of this.running) {
      if (this.board.job(id)?.state === "cancelled") stop.abort();
    }
  }

  /** What a worker does with nothing in hand. True when its shift is over. */
  private async rest(): Promise<boolean> {
    // Whoever ended a run's last job may have been killed before it ended the run.
    for (const root of this.board.postedRuns) await this.shift.settle(root);
    if (this.hasWorked) await this.shift.onIdle();
    this.hasWorked = false;
    if (!this.shift.untilIdle) return false;

    this.board.survey();
    const outlook = outlookFor(this.board, this.shift.claimant);
    if (outlook === "coming") this.hopefulAt = performance.now();
    return outlook === "none" || performance.now() - this.hopefulAt > PATIENCE_MS;
  }

  private async pause(): Promise<void> {
    const hasNews = (this.hasFreedRoom || this.changed.size > 0) && this.running.size < this.shift.parallel;
    if (hasNews || this.surroundings.signal.aborted) return;

    await this.alarm.pause(POLL_MS);
  }
}

export function runClaimed(surroundings: Surroundings, { run, job, lock }: Claim): Promise<Job> {
  return execute(surroundings, run, job).finally(() => lock.release());
}

import { execute } from "../../engine/execute.ts";
import { Pool } from "../../engine/pool.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import { watchPostings } from "../../engine/records/postings.ts";
import type { JobContext } from "../../engine/work.ts";
import type { Board } from "./board.ts";
import { type Claim, type Claimant, claimNext } from "./claim.ts";
import { outlookFor } from "./outlook.ts";

const POLL_MS = 500;
const FULL_SURVEY_MS = 5000;
/** How long another kind of worker is given to take a job that this one's work waits for. */
const PATIENCE_MS = 2000;

interface WorkerOptions {
  claimant: Claimant;
  /** The most jobs that run at once. */
  parallel: number;
  untilIdle: boolean;
  /** Ends the run if nothing is left to do in it. */
  settle(runId: string): Promise<void>;
  /** Called each time the worker runs out of work. */
  onIdle(): Promise<void>;
}

/** Decides which job is next and when. How a job runs is `execute`'s business alone. */
export class Worker {
  private readonly pool: Pool<Claim>;
  private readonly changed = new Set<string>();
  private surveyedAt = Number.NEGATIVE_INFINITY;
  private hopefulAt = performance.now();
  private hasWorked = false;

  constructor(
    private readonly jobContext: JobContext,
    private readonly board: Board,
    private readonly options: WorkerOptions,
  ) {
    this.pool = new Pool({
      signal: jobContext.signal,
      size: options.parallel,
      pollMs: POLL_MS,
      take: () => this.claims(),
      isOver: () => this.pool.isEmpty && this.rest(),
      run: (claim, signal) => this.runJob(claim, signal),
      isCancelled: ({ job }) => board.job(job.id)?.state === "cancelled",
    });
  }

  async run(): Promise<void> {
    const watcher = watchPostings(this.jobContext.desk, (runId) => {
      this.changed.add(runId);
      this.pool.wake();
    });
    await this.pool.run().finally(() => watcher?.close());
  }

  private survey(): void {
    const isDue = performance.now() - this.surveyedAt > FULL_SURVEY_MS;
    this.board.survey(isDue ? undefined : this.changed);
    if (isDue) this.surveyedAt = performance.now();
    this.changed.clear();
  }

  private *claims(): Iterable<Claim> {
    this.survey();
    const taken = new Map(this.pool.running.map((claim) => [claim.job.id, claim]));
    while (this.pool.hasRoom) {
      const claim = claimNext(this.board, this.options.claimant, taken);
      if (!claim) return;
      taken.set(claim.job.id, claim);
      yield claim;
    }
  }

  private async runJob(claim: Claim, signal: AbortSignal): Promise<void> {
    this.hasWorked = true;
    await runClaimed({ ...this.jobContext, signal }, claim);
    await this.options.settle(claim.run.id);
    this.hopefulAt = performance.now();
  }

  /** What a worker does with nothing in hand. True when it is to end. */
  private async rest(): Promise<boolean> {
    // Whoever ended a run's last job may have been killed before it ended the run.
    for (const runId of this.board.postedRuns) await this.options.settle(runId);
    if (this.hasWorked) await this.options.onIdle();
    this.hasWorked = false;
    if (!this.options.untilIdle) return false;

    this.board.survey();
    const outlook = outlookFor(this.board, this.options.claimant);
    if (outlook === "coming") this.hopefulAt = performance.now();
    return outlook === "none" || performance.now() - this.hopefulAt > PATIENCE_MS;
  }
}

export function runClaimed(jobContext: JobContext, { run, job, lock }: Claim): Promise<Job> {
  return execute(jobContext, run, job).finally(() => lock.release());
}

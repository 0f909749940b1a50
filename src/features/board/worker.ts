import { isClaimedByHand } from "../../engine/records/job.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import { watchPostings } from "../../engine/records/markers.ts";
import { isForeign } from "../../engine/records/run.ts";
import { execute } from "../../engine/runner/execute.ts";
import { Pool } from "../../engine/runner/pool.ts";
import { runState } from "../../engine/runs/control.ts";
import type { JobContext } from "../../engine/work.ts";
import type { Board } from "./board.ts";
import { type Claim, type Claimant, claimNext, suits } from "./claim.ts";

/** From worst to best. `unclaimed` work comes only if another kind of worker takes what it waits for. */
const OUTLOOKS = ["none", "unclaimed", "coming"] as const;
type Outlook = (typeof OUTLOOKS)[number];

/** Whether more work will come to a worker, without a person's help. */
function outlookFor(board: Board, claimant: Claimant): Outlook {
  const ofJob = outlooks(board, claimant);
  const mine = [...board.open()].filter((job) => suits(job, claimant) && board.stateOf(job) !== "running");
  const found = new Set(mine.map(({ id }) => ofJob(id)));
  return OUTLOOKS.findLast((outlook) => found.has(outlook)) ?? "none";
}

/** A job's outlook is the worst among itself and all that it waits for. */
function outlooks(board: Board, claimant: Claimant): (id: string) => Outlook {
  const known = new Map<string, Outlook>();

  // Without recursion, as a chain can be longer than the stack is deep.
  return (first) => {
    const entered = new Set<string>();
    const path = [first];
    for (let id = path.at(-1); id !== undefined; id = path.at(-1)) {
      const job = known.has(id) ? undefined : board.job(id);
      const needs = job?.state === "done" ? [] : (job?.needs ?? []);
      if (!entered.has(id)) {
        entered.add(id);
        for (const need of needs) if (!entered.has(need)) path.push(need);
        continue;
      }

      path.pop();
      if (known.has(id)) continue;
      const own = job ? ownOutlook(board, job, claimant) : "none";
      const found = new Set([own, ...needs.map((need) => known.get(need) ?? "none")]);
      known.set(id, OUTLOOKS.find((outlook) => found.has(outlook)) ?? "none");
    }
    return known.get(first) ?? "none";
  };
}

function ownOutlook(board: Board, job: Job, claimant: Claimant): Outlook {
  const state = board.stateOf(job);
  if (state === "done") return "coming";
  if (!["waiting", "ready", "running"].includes(state) || isClaimedByHand(job)) return "none";

  const run = board.unlessBroken(() => board.run(job.root));
  const standing = run && !isForeign(board.desk, run) && runState(board.desk, run);
  if (standing === "running") return "coming";
  if (standing === "queued") return state === "running" || suits(job, claimant) ? "coming" : "unclaimed";

  // Its run may have ended because the job finished just now.
  return board.job(job.id)?.state === "done" ? "coming" : "none";
}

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

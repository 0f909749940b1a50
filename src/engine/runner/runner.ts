import { Refusal, systemCode } from "../../base/refusal.ts";
import { actionOf } from "../action.ts";
import { isWriting } from "../records/agent-job.ts";
import { readJobs, watchForCancel } from "../records/job.ts";
import type { Job } from "../records/job-schema.ts";
import type { Run } from "../records/run.ts";
import { type JobContext, type Reporter, Work } from "../work.ts";
import { SpareTree } from "../workspaces/clean-tree.ts";
import { withdrawCopies } from "../workspaces/idle-copies.ts";
import { execute } from "./execute.ts";
import { Pool } from "./pool.ts";
import { type Rules, RunPlan } from "./run-plan.ts";

const SILENT: Reporter = { started() {}, activity() {}, ended() {}, notice() {} };

/** Plans and runs one run. Whoever makes a runner holds that run's lock. */
export class Runner {
  private readonly runPlan: RunPlan;
  private readonly spare: SpareTree;
  private readonly cancelTests = new Map<string, () => boolean>();
  private hasAsked = false;

  constructor(
    private readonly jobContext: JobContext,
    run: Run,
    private readonly rules: Rules,
  ) {
    this.runPlan = new RunPlan(jobContext.desk, run.id, rules);
    this.spare = new SpareTree(jobContext, run);
  }

  /** Asks the flow what comes next and records it, starting nothing. */
  plan(): Run {
    return this.runPlan.advance();
  }

  /** Runs until the run ends. After an interruption it is still open, and so is one left to the board. */
  async run(): Promise<Run> {
    const { run } = this.runPlan;
    if (run.outside) return run;
    if (run.board) return this.plan();

    const { signal } = this.jobContext;
    const pool: Pool<Job> = new Pool({
      signal,
      take: () => this.readyJobs(pool),
      isOver: () => this.runPlan.run.end !== undefined,
      run: (job, stop) => this.runJob(job, stop),
      isCancelled: ({ id }) => this.cancelTests.get(id)?.() ?? false,
      // Agents at work are paid for, so they may finish first.
      outlastsError: (job) => Boolean(actionOf(this.rules.actions, job).isPaid),
    });

    try {
      await pool.run();
    } finally {
      await this.spare.discard();
      await this.leaveWorktrees(run);
    }
    return this.runPlan.run;
  }

  /** However the run ends, its worktrees are idle from now on. What cannot be done here is left to `gc`. */
  private async leaveWorktrees({ id, site }: Run): Promise<void> {
    const { desk, reporter } = this.jobContext;
    if (!site || site.copy.length === 0) return;
    try {
      for (const job of readJobs(desk, id)) await withdrawCopies(desk, site, job);
    } catch (error) {
      if (!(error instanceof Refusal) && systemCode(error) === undefined) throw error;
      reporter.notice(`Copied files may still be in a worktree of ${id}. To remove them: deskmoot gc`);
    }
  }

  /** A flow that settles is asked only at the start and when nothing is left to run. */
  private readyJobs(pool: Pool<Job>, asks = !this.hasAsked || !this.rules.flow.settles): Job[] {
    this.hasAsked = true;
    const run = asks ? this.plan() : this.runPlan.run;
    if (run.end) return [];

    const { planner } = this.runPlan;
    const jobs: Job[] = [];
    for (let job = planner.take(); job; job = planner.take()) jobs.push(job);
    if (jobs.length > 0 || !pool.isEmpty) return jobs;

    if (asks) throw new Error(`Run ${run.id} is open but has nothing to do.`);
    this.runPlan.rereadPending();
    return this.readyJobs(pool, true);
  }

  private async runJob(job: Job, signal: AbortSignal): Promise<void> {
    const { run } = this.runPlan;
    const executor = this.jobContext.context.fleet ?? { execute };
    this.cancelTests.set(job.id, watchForCancel(this.jobContext.desk, job.id));
    const ended = executor.execute({ ...this.jobContext, signal, spare: this.spare }, run, job);
    try {
      this.prepareCheck(run, job);
    } finally {
      this.runPlan.record(await ended.finally(() => this.cancelTests.delete(job.id)));
    }
  }

  /** A driver's turn is followed by a check, whose tree can be made meanwhile. */
  private prepareCheck(run: Run, job: Job): void {
    const { action, place } = job;
    if (!isWriting(action) || place?.kind !== "branch" || place.checks.length === 0) return;
    if (this.jobContext.context.fleet || run.site?.quarantine) return;
    this.spare.prepare(new Work({ ...this.jobContext, reporter: SILENT }, run, job), place);
  }
}

import { Refusal, systemCode } from "../base/refusal.ts";
import { actionOf } from "./action.ts";
import { execute } from "./execute.ts";
import { isWriting } from "./records/agent-job.ts";
import { readJob, readJobs } from "./records/job.ts";
import type { Job } from "./records/job-schema.ts";
import type { Run } from "./records/run.ts";
import { type Rules, RunPlan } from "./run-plan.ts";
import { type Reporter, type Surroundings, Work } from "./work.ts";
import { withdrawCopies } from "./workspaces/idle-copies.ts";
import { SpareTree } from "./workspaces/spare-tree.ts";

const CANCEL_POLL_MS = 250;
const SILENT: Reporter = { started() {}, activity() {}, ended() {}, notice() {} };

/** Plans and runs one run. Whoever makes a runner holds that run's lock. */
export class Runner {
  private readonly runPlan: RunPlan;
  private readonly running = new Map<string, { job: Job; stop: AbortController; over: Promise<void> }>();
  private readonly spare: SpareTree;
  private wake = (): void => {};
  private readonly faults: unknown[] = [];

  constructor(
    private readonly surroundings: Surroundings,
    run: Run,
    private readonly rules: Rules,
  ) {
    this.runPlan = new RunPlan(surroundings.desk, run.id, rules);
    this.spare = new SpareTree(surroundings, run);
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

    const { signal } = this.surroundings;
    const stopAll = (): void => {
      for (const { stop } of this.running.values()) stop.abort();
    };
    const poll = setInterval(() => this.stopCancelled(), CANCEL_POLL_MS);
    signal.addEventListener("abort", stopAll);

    try {
      await this.drive();
    } finally {
      stopAll();
      await Promise.all([...this.running.values()].map(({ over }) => over));
      signal.removeEventListener("abort", stopAll);
      clearInterval(poll);
      await this.spare.discard();
      await this.leaveWorktrees(run);
    }
    return this.runPlan.run;
  }

  /** However the run ends, its worktrees are idle from now on. What cannot be done here is left to `gc`. */
  private async leaveWorktrees({ id, site }: Run): Promise<void> {
    const { desk, reporter } = this.surroundings;
    if (!site || site.copy.length === 0) return;
    try {
      for (const job of readJobs(desk, id)) await withdrawCopies(desk, site, job);
    } catch (error) {
      if (!(error instanceof Refusal) && systemCode(error) === undefined) throw error;
      reporter.notice(`Copied files may still be in a worktree of ${id}. To remove them: deskmoot gc`);
    }
  }

  private async drive(): Promise<void> {
    const { signal } = this.surroundings;

    for (let asks = true; !signal.aborted; ) {
      const run = asks ? this.plan() : this.runPlan.run;
      if (run.end) return;
      this.startReady(run);

      if (this.running.size > 0) {
        await new Promise<void>((resolve) => {
          this.wake = resolve;
        });
        if (this.faults.length > 0) return this.giveUp();
        asks = !this.rules.flow.settles;
      } else {
        if (asks) throw new Error(`Run ${run.id} is open but has nothing to do.`);
        this.runPlan.rereadPending();
        asks = true;
      }
    }
  }

  /** Agents at work are paid for, so they may finish first. */
  private async giveUp(): Promise<never> {
    const paid = [...this.running.values()].filter(({ job }) => actionOf(this.rules.actions, job).isPaid);
    await Promise.all(paid.map(({ over }) => over));
    throw this.faults[0];
  }

  private startReady(run: Run): void {
    const { planner } = this.runPlan;
    for (let job = planner.take(); job; job = planner.take()) this.start(run, job);
  }

  private start(run: Run, job: Job): void {
    const stop = new AbortController();
    const executor = this.surroundings.context.fleet ?? { execute };
    const over = executor
      .execute({ ...this.surroundings, signal: stop.signal, spare: this.spare }, run, job)
      .then((ended) => {
        this.runPlan.record(ended);
        this.running.delete(job.id);
        this.wake();
      })
      .catch((error: unknown) => {
        this.faults.push(error);
        this.wake();
      });
    this.running.set(job.id, { job, stop, over });
    this.prepareCheck(run, job);
  }

  /** A driver's turn is followed by a check, whose tree can be made meanwhile. */
  private prepareCheck(run: Run, job: Job): void {
    const { action, place } = job;
    if (!isWriting(action) || place?.kind !== "branch" || place.checks.length === 0) return;
    if (this.surroundings.context.fleet || run.site?.quarantine) return;
    this.spare.prepare(new Work({ ...this.surroundings, reporter: SILENT }, run, job), place);
  }

  /** A cancel comes from another process, and may find the job waiting rather than running a program. */
  private stopCancelled(): void {
    for (const [id, { stop }] of this.running) {
      try {
        if (readJob(this.surroundings.desk, id).state === "cancelled") stop.abort();
      } catch {
        // A record that is unreadable for now must not end paid work; the job's next write reports it.
      }
    }
  }
}

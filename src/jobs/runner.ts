import { applyTaskChange } from "../desk/task-changes.ts";
import { Refusal } from "../store/refusal.ts";
import { execute } from "./execute.ts";
import type { Flow, Step } from "./flow.ts";
import { addJob, readJob, readJobs } from "./job.ts";
import type { Job } from "./job-schema.ts";
import { startable } from "./planner.ts";
import { endRoot, type Root, readRoot, requireTask } from "./root.ts";
import type { Surroundings } from "./work.ts";

const CANCEL_POLL_MS = 250;

/** Plans and runs one root. Whoever makes a runner holds that root's lock. */
export class Runner {
  private readonly surroundings: Surroundings;
  private readonly flow: Flow;
  private readonly jobs: Map<string, Job>;
  private readonly running = new Map<string, { stop: AbortController; over: Promise<void> }>();
  private root: Root;

  constructor(surroundings: Surroundings, root: Root, flow: Flow) {
    this.surroundings = surroundings;
    this.flow = flow;
    this.root = root;
    this.jobs = new Map(readJobs(surroundings.desk, root.id).map((job) => [job.id, job]));
  }

  /** Asks the flow what comes next and records it, starting nothing. */
  plan(): Root {
    const { desk } = this.surroundings;
    this.root = readRoot(desk, this.root.id);
    if (this.root.end) return this.root;

    try {
      for (const step of this.flow(this.root, this.jobs)) this.apply(step);
      // A cancel that came meanwhile may have missed the jobs that were just added.
      this.root = readRoot(desk, this.root.id);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.root = endRoot(desk, this.root.id, { outcome: "failed", reason: error.message, hint: error.hint });
    }
    return this.root;
  }

  /** Runs until the root ends. After an interruption it is still open. */
  async run(): Promise<Root> {
    const { signal } = this.surroundings;
    const stopAll = (): void => {
      for (const { stop } of this.running.values()) stop.abort();
    };
    const poll = setInterval(() => this.stopCancelled(), CANCEL_POLL_MS);
    signal.addEventListener("abort", stopAll);

    try {
      while (!signal.aborted && !this.plan().end) {
        for (const job of startable(this.jobs.values(), new Set(this.running.keys()))) this.start(job);
        if (this.running.size === 0) throw new Error(`Run ${this.root.id} is open but has nothing to do.`);
        await Promise.race([...this.running.values()].map(({ over }) => over));
      }
    } finally {
      stopAll();
      await Promise.allSettled([...this.running.values()].map(({ over }) => over));
      signal.removeEventListener("abort", stopAll);
      clearInterval(poll);
    }
    return this.root;
  }

  private apply(step: Step): void {
    const { desk } = this.surroundings;
    if ("add" in step) {
      const job = addJob(desk, this.root, step.add);
      this.jobs.set(job.id, job);
    } else if ("task" in step) {
      applyTaskChange(desk, requireTask(this.root), step.task);
    } else {
      this.root = endRoot(desk, this.root.id, step.end);
    }
  }

  private start(job: Job): void {
    const stop = new AbortController();
    const over = execute({ ...this.surroundings, signal: stop.signal }, this.root, job).then((ended) => {
      this.jobs.set(job.id, ended);
      this.running.delete(job.id);
    });
    this.running.set(job.id, { stop, over });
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

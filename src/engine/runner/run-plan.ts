import { compact } from "../../base/collections.ts";
import { Refusal } from "../../base/refusal.ts";
import { applyTaskChange, type TaskChange } from "../../desk/tasks/changes.ts";
import { preparationOf } from "../../desk/tasks/proof.ts";
import type { Preparation } from "../../desk/tasks/schema.ts";
import type { Store } from "../../store/store.ts";
import { writingTogether } from "../../store/write.ts";
import { type Actions, actionOf, requireValid } from "../action.ts";
import type { Flow, Step } from "../flow.ts";
import { addJob, foreignNeeds, jobId, readJob, readJobs } from "../records/job.ts";
import type { Job } from "../records/job-schema.ts";
import { isPending, Planner } from "../records/planner.ts";
import {
  type End,
  endRun,
  type Run,
  readRun,
  recordEvent,
  requireTask,
  runStamp,
  updateRun,
  withRunLock,
} from "../records/run.ts";
import { loadActions, loadFlow, type Registry } from "../registry.ts";
import { asObstacle } from "../work.ts";

/** The code by which a run is planned. */
export interface Rules {
  flow: Flow;
  actions: Actions;
}

export async function loadRules(registry: Registry, run: Pick<Run, "id" | "flow">): Promise<Rules> {
  const [flow, actions] = await Promise.all([loadFlow(registry, run), loadActions(registry)]);
  return { flow, actions };
}

/** One run's records, and what its flow makes of them. Whoever makes one holds that run's lock. */
export class RunPlan {
  readonly planner: Planner<Job>;
  private seen: { stamp: string; run: Run };
  private readonly foreign = new Set<string>();

  constructor(
    private readonly desk: Store,
    private readonly id: string,
    private readonly rules: Rules,
  ) {
    this.seen = { stamp: runStamp(desk, id), run: compact(readRun(desk, id)) };
    this.planner = new Planner(
      readJobs(desk, id).map((job) => this.forFlow(job)),
      this.seen.run.parallel,
    );
  }

  /** Takes in a job's latest record. */
  record(job: Job): void {
    this.planner.record(this.forFlow(job));
  }

  /** A flow must not plan on a damaged result. A job that has yet to run is checked when it does, and fails alone. */
  private forFlow(job: Job): Job {
    return job.state === "done" ? requireValid(actionOf(this.rules.actions, job), job) : job;
  }

  /** The run as it is on file. It may hold a large graph, so it is read again only once it has changed. */
  get run(): Run {
    const stamp = runStamp(this.desk, this.id);
    if (stamp !== this.seen.stamp) this.seen = { stamp, run: compact(readRun(this.desk, this.id)) };
    return this.seen.run;
  }

  /** Asks the flow what comes next and records it, starting nothing. */
  advance(): Run {
    try {
      while (!this.run.end) {
        const size = this.size;
        const { run } = this;
        this.applyAll(this.rules.flow(run, this.ownJobs()), run);

        // Nothing wakes a runner after an event, or after new jobs of which none can run.
        const grew = this.size > size;
        if (!grew || [...this.ownJobs().values()].some(isActive)) break;
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;

      const obstacle = asObstacle(error, this.run.board ? undefined : this.id);
      if (obstacle) throw obstacle;
      endRun(this.desk, this.id, { outcome: "failed", reason: error.message, hint: error.hint });
    }
    return this.run;
  }

  private get size(): number {
    return this.planner.jobs.size + (this.run.events?.length ?? 0) + (this.run.steering?.length ?? 0);
  }

  /** Takes in what other processes did to the jobs that have not started, such as a cancel. */
  rereadPending(): void {
    for (const { id } of [...this.ownJobs().values()].filter(isPending)) {
      this.record(readJob(this.desk, id));
    }
  }

  /** Needs in other runs decide states here, but are neither shown to the flow nor started. */
  private ownJobs(): ReadonlyMap<string, Job> {
    const { jobs } = this.planner;
    for (const need of foreignNeeds(this.desk, [...jobs.values()])) {
      this.foreign.add(need.id);
      this.planner.record({ ...need, outside: true });
    }
    return this.foreign.size === 0 ? jobs : new Map([...jobs].filter(([id]) => !this.foreign.has(id)));
  }

  private applyAll(steps: Step[], run: Run): void {
    const apply = (): void => {
      for (const step of steps) this.apply(step, run);
    };
    // A flow asks again for any job that a power loss took.
    if (steps.every((step) => "add" in step)) writingTogether(apply);
    else apply();
  }

  /** `run` is the record that the flow saw. */
  private apply(step: Step, run: Run): void {
    if ("add" in step) {
      const isKnown = this.planner.jobs.has(jobId(this.id, step.add.key));
      if (!isKnown) this.record(addJob(this.desk, run, step.add));
    } else if ("task" in step) {
      const made = step.task.kind === "claim" && run.task === undefined ? step.task.id : undefined;
      if (made) updateRun(this.desk, this.id, (current) => ({ ...current, task: made }));
      applyTaskChange(this.desk, requireTask(this.run), withPreparation(step.task, run));
    } else if ("event" in step) {
      recordEvent(this.desk, this.id, step.event);
    } else {
      this.endUnlessSteered(run, step.end);
    }
  }

  /** Words that came while the flow decided may change its mind, so it is asked again. */
  private endUnlessSteered({ steering }: Run, end: End): void {
    withRunLock(this.desk, this.id, () => {
      if (this.run.steering?.length === steering?.length) endRun(this.desk, this.id, end);
    });
  }
}

export function isActive({ state, superseded }: Pick<Job, "state" | "superseded">): boolean {
  return (state === "ready" || state === "running") && !superseded;
}

/** Undefined for a run that version 0.1.0 began: it inferred other setups, and must still be able to land. */
export function preparationIn({ site, flow_version }: Run): Preparation | undefined {
  return site && flow_version !== undefined ? preparationOf(site) : undefined;
}

/** A check proves something only under the setup that its run had, so its record names that. */
function withPreparation(change: TaskChange, run: Run): TaskChange {
  if (change.kind !== "checked") return change;
  const preparation = preparationIn(run);
  return { ...change, checks: change.checks.map((check) => ({ preparation, ...check })) };
}

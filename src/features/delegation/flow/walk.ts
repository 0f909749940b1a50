import { isAgentJob } from "../../../engine/records/agent-job.ts";
import { jobId } from "../../../engine/records/job.ts";
import type { ActionName, AgentJob, Job, JobSpec } from "../../../engine/records/job-schema.ts";
import type { End, Run, RunEvent } from "../../../engine/records/run.ts";
import type { TreePlan } from "./tree-types.ts";

/** A tree is cut short at most once, whatever the cause, so all causes share one event id. */
const CUTOFF_ID = "trip";

export type PendingStep =
  | { add: JobSpec }
  | { event: RunEvent }
  | { pause: End; request: RunEvent }
  /** Agents' jobs that were admitted and are not yet on record. */
  | { reserve: number }
  /** Made once the whole tree is counted. The event that it gives is the decision's record. */
  | { decide: (committedJobs: number) => RunEvent };

export function cutoffEvent(kind: string, message: string, job?: string): RunEvent {
  return { id: CUTOFF_ID, kind, message, job };
}

/** One walk over a tree's records. Branches ask for what they lack, and whoever is above them may veto it. */
export class TreeWalk {
  pending: PendingStep[] = [];
  /** The jobs that the walk has come to, in its order. */
  readonly seen: Job[] = [];

  constructor(
    readonly run: Run,
    readonly jobs: ReadonlyMap<string, Job>,
    readonly plan: TreePlan,
    /** Those on record, and those that are about to be. */
    readonly events: ReadonlyMap<string, RunEvent>,
  ) {}

  get cutoff(): RunEvent | undefined {
    return this.events.get(CUTOFF_ID);
  }

  /** The agent's job that is on record under this key. */
  find(key: string): AgentJob | undefined {
    const job = this.jobs.get(jobId(this.run.id, key));
    return job && isAgentJob(job) ? job : undefined;
  }

  /** The job, if it is on record. Otherwise it is asked for. */
  need<Name extends ActionName>(spec: { action: Name } & JobSpec<NoInfer<Name>>): Job<Name> | undefined {
    const job = this.jobs.get(jobId(this.run.id, spec.key));
    if (job) this.seen.push(job);
    else this.pending.push({ add: spec as JobSpec });
    return job as Job<Name> | undefined;
  }

  note(event: RunEvent): void {
    if (!this.events.has(event.id)) this.pending.push({ event });
  }

  cutShort(cutoff: RunEvent): void {
    if (!this.cutoff) this.pending.push({ decide: () => cutoff });
  }

  /** The decision on record under `id`. Otherwise it is asked for, unless the tree was cut short. */
  decision(id: string, decide: (committedJobs: number) => RunEvent): RunEvent | undefined {
    const decided = this.events.get(id);
    if (!decided && !this.cutoff) this.pending.push({ decide });
    return decided;
  }

  /** Walks a branch apart, so that the caller can choose which of its steps to keep. */
  aside<Result>(follow: () => Result): { result: Result; pending: PendingStep[]; jobs: Job[] } {
    const [before, seen] = [this.pending.length, this.seen.length];
    const result = follow();
    return { result, pending: this.pending.splice(before), jobs: this.seen.slice(seen) };
  }
}

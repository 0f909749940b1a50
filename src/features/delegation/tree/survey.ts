import { isAgentJob } from "../../../engine/records/agent-job.ts";
import { jobId } from "../../../engine/records/job.ts";
import type { ActionName, AgentJob, Job, JobSpec } from "../../../engine/records/job-schema.ts";
import type { End, Run, RunEvent } from "../../../engine/records/run.ts";
import type { TreePlan } from "../tree-outcome.ts";

/** A tree is cut short at most once, whatever the cause, so all causes share one event id. */
const TRIP = "trip";

export type Wish =
  | { add: JobSpec }
  | { event: RunEvent }
  | { pause: End; request: RunEvent }
  /** Agents' jobs that were admitted and are not yet on record. */
  | { reserve: number }
  /** Made once the whole tree is counted. The event that it gives is the decision's record. */
  | { decide: (committedJobs: number) => RunEvent };

export function tripEvent(kind: string, message: string, job?: string): RunEvent {
  return { id: TRIP, kind, message, job };
}

/** One walk over a tree's records. Branches wish for what they lack, and whoever is above them may veto it. */
export class Survey {
  wishes: Wish[] = [];
  /** The jobs that the walk has come to, in its order. */
  readonly seen: Job[] = [];

  constructor(
    readonly run: Run,
    readonly jobs: ReadonlyMap<string, Job>,
    readonly plan: TreePlan,
    /** Those on record, and those that are about to be. */
    readonly events: ReadonlyMap<string, RunEvent>,
  ) {}

  get trip(): RunEvent | undefined {
    return this.events.get(TRIP);
  }

  /** The agent's job that is on record under this key. */
  find(key: string): AgentJob | undefined {
    const job = this.jobs.get(jobId(this.run.id, key));
    return job && isAgentJob(job) ? job : undefined;
  }

  /** The job, if it is on record. Otherwise it is wished for. */
  need<Name extends ActionName>(spec: { action: Name } & JobSpec<NoInfer<Name>>): Job<Name> | undefined {
    const job = this.jobs.get(jobId(this.run.id, spec.key));
    if (job) this.seen.push(job);
    else this.wishes.push({ add: spec as JobSpec });
    return job as Job<Name> | undefined;
  }

  note(event: RunEvent): void {
    if (!this.events.has(event.id)) this.wishes.push({ event });
  }

  cutShort(trip: RunEvent): void {
    if (!this.trip) this.wishes.push({ decide: () => trip });
  }

  /** The decision on record under `id`. Otherwise it is asked for, unless the tree was cut short. */
  decision(id: string, decide: (committedJobs: number) => RunEvent): RunEvent | undefined {
    const decided = this.events.get(id);
    if (!decided && !this.trip) this.wishes.push({ decide });
    return decided;
  }

  /** Walks a branch apart, so that the caller can choose which of its wishes to keep. */
  aside<Result>(walk: () => Result): { result: Result; wishes: Wish[]; jobs: Job[] } {
    const [wished, seen] = [this.wishes.length, this.seen.length];
    const result = walk();
    return { result, wishes: this.wishes.splice(wished), jobs: this.seen.slice(seen) };
  }
}

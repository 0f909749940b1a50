import TinyQueue from "tinyqueue";
import { compareText } from "../../base/collections.ts";
import type { Job, JobState } from "./job-schema.ts";

export const DEFAULT_PRIORITY = 3;

/** All that planning needs to know of a job. */
export type Plannable = Pick<
  Job,
  | "id"
  | "state"
  | "needs"
  | "created_at"
  | "priority"
  | "approve"
  | "approved"
  | "superseded"
  | "board"
  | "outside"
>;

/** How many of a job's needs are not done, and how many of those will not be without a retry. */
interface Tally {
  unmet: number;
  lost: number;
}

/** Whether a job's state follows from its needs, rather than from what it has done itself. */
export function isPending({ state }: Pick<Job, "state">): boolean {
  return state === "waiting" || state === "ready" || state === "blocked" || state === "paused";
}

export function byAge(a: Pick<Job, "created_at" | "id">, b: Pick<Job, "created_at" | "id">): number {
  return compareText(a.created_at, b.created_at) || compareText(a.id, b.id);
}

export function byUrgency(
  a: Pick<Job, "priority" | "created_at" | "id">,
  b: Pick<Job, "priority" | "created_at" | "id">,
): number {
  return (a.priority ?? DEFAULT_PRIORITY) - (b.priority ?? DEFAULT_PRIORITY) || byAge(a, b);
}

/** The same jobs in the same order. One that needs a job which is not among them waits. */
export function withDerivedStates<J extends Plannable>(jobs: Iterable<J>): J[] {
  return [...new Planner(jobs).jobs.values()];
}

/** A graph of jobs, with their derived states. A change costs only the edges that it bears on. */
export class Planner<J extends Plannable> {
  private readonly known = new Map<string, J>();
  private readonly tallies = new Map<string, Tally>();
  private readonly dependants = new Map<string, string[]>();
  private readonly taken = new Set<string>();
  /** May hold outdated versions of jobs, which are dropped when they come up. */
  private readonly queue = new TinyQueue<J>([], byTurn);

  constructor(
    jobs: Iterable<J>,
    private readonly parallel = Number.POSITIVE_INFINITY,
  ) {
    for (const job of jobs) this.record(job);
  }

  get jobs(): ReadonlyMap<string, J> {
    return this.known;
  }

  /** Takes in a new job, or a known one's latest record. A job's needs never change. */
  record(job: J): void {
    if (!this.known.has(job.id)) this.link(job);
    this.taken.delete(job.id);

    const affected = new Set(this.place(job));
    // A set's iterator also visits what is added on the way, so a long chain needs no recursion.
    for (const id of affected) {
      affected.delete(id);
      const dependant = this.known.get(id);
      if (!dependant || this.stateOf(dependant) === dependant.state) continue;
      for (const next of this.place(dependant)) affected.add(next);
    }
  }

  /** The next job to start, if there is room. It counts as running until its end is recorded. */
  take(): J | undefined {
    while (this.taken.size < this.parallel) {
      const job = this.queue.pop();
      if (!job) break;
      if (this.known.get(job.id) !== job || this.taken.has(job.id)) continue;

      this.taken.add(job.id);
      this.known.set(job.id, { ...job, state: "running" });
      return job;
    }
    return undefined;
  }

  private link({ id, needs }: J): void {
    const tally = { unmet: 0, lost: 0 };
    for (const need of needs) {
      const { unmet, lost } = weightOf(this.known.get(need)?.state);
      tally.unmet += unmet;
      tally.lost += lost;

      const siblings = this.dependants.get(need);
      if (siblings) siblings.push(id);
      else this.dependants.set(need, [id]);
    }
    this.tallies.set(id, tally);
  }

  /** Stores the job in its derived state. Gives the jobs whose tallies this changed. */
  private place(given: J): string[] {
    const state = this.stateOf(given);
    const job = state === given.state ? given : { ...given, state };
    const before = weightOf(this.known.get(job.id)?.state);
    const after = weightOf(state);

    this.known.set(job.id, job);
    if (isStartable(job)) this.queue.push(job);
    if (before.unmet === after.unmet && before.lost === after.lost) return [];

    const dependants = this.dependants.get(job.id) ?? [];
    for (const id of dependants) {
      const tally = this.tallyOf(id);
      tally.unmet += after.unmet - before.unmet;
      tally.lost += after.lost - before.lost;
    }
    return dependants;
  }

  private stateOf(job: J): JobState {
    if (!isPending(job)) return job.state;
    if (job.superseded) return "cancelled";

    const { unmet, lost } = this.tallyOf(job.id);
    if (lost > 0) return "blocked";
    if (unmet > 0) return "waiting";
    return job.approve && !job.approved ? "paused" : "ready";
  }

  private tallyOf(id: string): Tally {
    return this.tallies.get(id) as Tally;
  }
}

/** What a need in this state adds to its dependants' tallies. */
function weightOf(state: JobState | undefined): Tally {
  const isLost = state === "failed" || state === "cancelled" || state === "blocked";
  return { unmet: state === "done" ? 0 : 1, lost: isLost ? 1 : 0 };
}

/** A job that is on record as running, and was not taken here, was left by a dead runner. */
function isStartable({ state, board, outside, superseded }: Plannable): boolean {
  return (state === "ready" || state === "running") && !board && !outside && !superseded;
}

/** Jobs that a dead runner left come first, as their processes may be using up the room already. */
function byTurn(a: Plannable, b: Plannable): number {
  return Number(b.state === "running") - Number(a.state === "running") || byUrgency(a, b);
}

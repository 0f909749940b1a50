import type { Store } from "../store/store.ts";
import { type JobRow, listJobs } from "./records/job.ts";
import { type Subtree, subtreesOf } from "./records/subtrees.ts";

interface Ancestor {
  job: JobRow;
  subtree: Subtree | undefined;
  readAt: number;
}

/** The delegation trees that a runner works on, as they stood when last read. */
export class Ancestry {
  private readonly known = new Map<string, Ancestor>();

  constructor(private readonly desk: Store) {}

  /** From the records, since earlier runners may have done part of the tree. */
  reread(runId: string): void {
    const { rows } = listJobs(this.desk, runId);
    const subtrees = subtreesOf(rows);
    const readAt = Date.now();
    for (const job of rows) this.known.set(job.id, { job, subtree: subtrees.get(job.id), readAt });
  }

  /** The topmost first. */
  above({ parent }: Pick<JobRow, "parent">): Ancestor[] {
    const ids = new Set(parent === undefined ? [] : [parent]);
    // A set's iterator also visits what is added on the way, and each id only once.
    for (const id of ids) ids.add(this.known.get(id)?.job.parent ?? id);
    return [...ids].reverse().flatMap((id) => this.known.get(id) ?? []);
  }
}

import { readOptions } from "../../engine/flow.ts";
import { type Job, type JobResult, jobsOf } from "../../engine/records/job-schema.ts";
import type { Run } from "../../engine/records/run.ts";
import type { Store } from "../../store/store.ts";
import { RevertOptionsSchema } from "./flow.ts";

/** What a revert has to show. */
interface RevertReport {
  /** The target's commit that took the change out. Null until one has. */
  reverted: string | null;
  conflicts?: string[];
  dependants?: JobResult<"build-revert">["dependants"];
}

declare module "../../engine/report.ts" {
  interface RunReport extends Partial<RevertReport> {}
}

export function reportRevert(_desk: Store, run: Run, jobs: Job[]): RevertReport & { target: string } {
  const done = jobs.filter(({ state }) => state === "done");
  const built = jobsOf("build-revert", done).at(-1)?.result;
  const left = jobsOf("land-revert", done).at(-1)?.result;
  return {
    target: readOptions(run, RevertOptionsSchema).revert.landed.target,
    reverted: left?.landing === "moved" ? left.commit : null,
    conflicts: built && "conflicts" in built ? built.conflicts : undefined,
    dependants: built?.dependants,
  };
}

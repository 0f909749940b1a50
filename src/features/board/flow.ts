import type { Step } from "../../engine/flow.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import type { Run } from "../../engine/records/run.ts";

/** An item's run holds that one job, and ends as it does. A blocked item stays: its need may be retried. */
export function boardItem(_run: Run, jobs: ReadonlyMap<string, Job>): Step[] {
  const [item] = jobs.values();
  if (!item) return [{ end: { outcome: "failed", reason: "The command that added it was cut short." } }];
  if (item.state === "done") return [{ end: { outcome: "done" } }];
  if (item.state !== "failed" && item.state !== "cancelled") return [];

  const reason = item.failure?.message ?? "It was cancelled.";
  return [{ end: { outcome: "failed", reason, hint: `deskmoot board retry ${item.id}` } }];
}

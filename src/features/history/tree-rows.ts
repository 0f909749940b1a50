import type { View } from "../../base/view.ts";
import { paintState } from "../../base/view.ts";
import type { JobRow } from "../../engine/records/job.ts";
import { inTreeOrder, type Subtree, subtreesOf } from "../../engine/records/subtrees.ts";
import { totalUsage, type UsageTotal } from "../../engine/records/usage.ts";
import { describeCost } from "../../engine/records/usage-text.ts";
import { type ListedJob, summaryOf } from "./rows.ts";

export type TreeRow = ListedJob & { depth: number; usage: UsageTotal; subtree: Subtree | undefined };

/** A subtree's totals count all of it, also the jobs that are not `shown`. */
export function treeRows(shown: JobRow[], all: JobRow[], list: (job: JobRow) => ListedJob): TreeRow[] {
  const subtrees = subtreesOf(all);
  return inTreeOrder(shown).map(({ job, depth }) => ({
    ...list(job),
    depth,
    usage: totalUsage([job]),
    subtree: subtrees.get(job.id),
  }));
}

export function treeTable(jobs: TreeRow[], view: View): string {
  const twigs = twigsFor(jobs.map(({ depth }) => depth));
  const rows = jobs.map((job, index) => [
    view.dim(twigs[index] ?? "") + job.id,
    paintState(job.standing, view),
    view.oneLine(job.agent ?? ""),
    job.duration_ms === null ? "" : view.duration(job.duration_ms),
    describeCost(job.usage) ?? "",
    job.subtree && job.subtree.jobs > 1 ? subtreeCell(job.subtree, view) : "",
    summaryOf(job, view),
  ]);
  return view.columns([["JOB", "STATE", "AGENT", "TIME", "COST", "SUBTREE", "WHAT"].map(view.dim), ...rows]);
}

function subtreeCell({ jobs, duration_ms, usage }: Subtree, view: View): string {
  return [`${jobs} jobs`, view.duration(duration_ms), describeCost(usage)].filter(Boolean).join(", ");
}

/** Drawn from the last row up, since a row's lines depend on which siblings are still to come. */
function twigsFor(depths: number[]): string[] {
  const goesOn: boolean[] = [];
  const twigs = depths.toReversed().map((depth) => {
    const stems = Array.from({ length: depth }, (_, index) => {
      if (index < depth - 1) return goesOn[index + 1] ? "│ " : "  ";
      return goesOn[depth] ? "├ " : "└ ";
    });
    goesOn.length = depth;
    goesOn[depth] = true;
    return stems.join("");
  });
  return twigs.reverse();
}

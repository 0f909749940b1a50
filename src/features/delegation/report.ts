import { Refusal } from "../../base/refusal.ts";
import { readOptions } from "../../engine/flow.ts";
import { wholeAnswer } from "../../engine/records/answers.ts";
import { jobId } from "../../engine/records/job.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import type { Run } from "../../engine/records/run.ts";
import type { RunReport } from "../../engine/report.ts";
import type { Store } from "../../store/store.ts";
import { reportBranch } from "../run/report.ts";
import { treePlanOf } from "./flow/lead.ts";
import { type OrchestraOptions, OrchestraSchema } from "./flow/options.ts";
import { growTree } from "./flow/tree.ts";
import type { TreeOutcome } from "./flow/tree-types.ts";

/** What a tree has to show. */
export interface TreeReport {
  /** The last word: the coordinator's, or the recipe's. */
  decision: string;
  summary: string;
  findings: unknown[];
  /** The change that was reviewed. */
  reviewed: { description: string; base: string; commit: string };
}

declare module "../../engine/report.ts" {
  interface RunReport extends Partial<TreeReport> {}
}

export function reportOrchestra(desk: Store, run: Run, jobs: Job[]): Partial<RunReport> {
  const options = readOptions(run, OrchestraSchema);
  const { ending, tree, change, lead } = options;
  const outcome = run.end && outcomeOf(run, jobs, options);

  const from = jobs.findIndex(({ id }) => id === jobId(run.id, "deliver"));
  const delivered = ending && from >= 0 ? reportBranch(desk, run, jobs, ending.delivery, from) : undefined;
  const { base, start: commit } = tree;
  const reviewed = change && base && commit ? { description: change, base, commit } : undefined;
  if (!outcome) return { ...delivered, reviewed };

  const { last, result } = outcome;
  // A coordinator whose last word was to delegate has given no answer yet.
  const isProse = (lead.question || !(delivered || reviewed)) && !last.result?.delegations;
  return {
    ...delivered,
    reviewed,
    job: last.id,
    answer: isProse && last.state === "done" ? wholeAnswer(desk, last) : undefined,
    decision: result?.decision,
    summary: result?.summary,
    findings: result?.findings,
  };
}

function outcomeOf(run: Run, jobs: Job[], options: OrchestraOptions): TreeOutcome | undefined {
  const byId = new Map(jobs.map((job) => [job.id, job]));
  const start = byId.get(jobId(run.id, "commit"))?.result?.delivery?.commit;
  try {
    const progress = growTree(run, byId, treePlanOf(options, run, start));
    return "outcome" in progress ? progress.outcome : undefined;
  } catch (error) {
    // The same refusal ended the run, and is its reason.
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

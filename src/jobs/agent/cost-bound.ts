import { now } from "../../store/names.ts";
import { Refusal } from "../../store/refusal.ts";
import { listJobs, readJobs } from "../job.ts";
import type { Usage } from "../job-schema.ts";
import { updateRoot } from "../root.ts";
import { treeBounds } from "../tree-bounds.ts";
import { dollars, hasReached, totalUsage } from "../usage.ts";
import type { Work } from "../work.ts";

/** The kind of failure of a job that the bound kept from starting an attempt. */
export const COST_REACHED = "max-cost";

/** Runners and the board's workers alike pass here before each attempt. Those under way are left to finish. */
export function requireCostLeft({ desk, root }: Work): void {
  const { id, max_cost: bound } = root;
  if (bound === undefined) return;

  // What an unreadable job cost is not known, and `readJobs` refuses over it.
  const { rows, faults } = listJobs(desk, id);
  const spent = totalUsage(faults.length > 0 ? readJobs(desk, id) : rows).cost_usd ?? 0;
  if (!hasReached(spent, bound)) return;

  const message = `The run has cost ${dollars(spent)}, and --max-cost is ${dollars(bound)}, so no more agent work starts.`;
  const event = { id: `max-cost-${bound}`, kind: "max_cost_reached", at: now(), message };
  updateRoot(desk, id, (current) =>
    current.events?.some((each) => each.id === event.id)
      ? current
      : { ...current, events: [...(current.events ?? []), event] },
  );
  throw new Refusal(COST_REACHED, message, { hint: `deskmoot resume ${id} --max-cost <dollars>` });
}

/** A bound counts only what is reported, and whoever set one must not think it holds for the rest. */
export function noticeUncounted(work: Work, usage: Usage | undefined): void {
  const { root, job } = work;
  const tree = treeBounds(root);

  if ((root.max_cost ?? tree?.cost) !== undefined && usage?.cost_usd === undefined) {
    work.notice(`${job.agent} reports no cost, so the bound on cost cannot hold for its work.`);
  }
  if (tree?.tokens !== undefined && (usage?.input_tokens ?? usage?.output_tokens) === undefined) {
    work.notice(`${job.agent} reports no tokens, so the bound on tokens cannot hold for its work.`);
  }
}

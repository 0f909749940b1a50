import { short } from "../../base/wording.ts";
import { readReviews } from "../../desk/tasks/reviews.ts";
import { type Run, requireTask } from "../../engine/records/run.ts";
import type { Store } from "../../store/store.ts";

const DECISIONS = { APPROVE: "approved", RETURN: "changes_requested", ESCALATE: "blocked" } as const;

/** The verdict of a launched review, once it has one. */
export function reportReview(desk: Store, run: Run): { decision?: string; summary?: string } {
  const { project, id } = requireTask(run);
  const review = readReviews(desk, project, id).find((each) => each.run === run.id);
  if (!review?.result) return {};

  const { result, reviewer, delivery_head } = review;
  const summary = `${result.rationale} (${reviewer.model}, on ${short(delivery_head)})`;
  return { decision: DECISIONS[result.decision], summary };
}

import type { View } from "../../base/view.ts";
import { short } from "../../base/wording.ts";
import { type ReviewAttempt, readReviews } from "../../desk/tasks/reviews.ts";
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

export function attemptLine(
  { id, result, reviewer, routing, delivery_head }: ReviewAttempt,
  view: View,
): string {
  const facts = [id, reviewer.model, routing?.classification, short(delivery_head)].filter(Boolean);
  return [view.bold(result?.decision ?? "pending"), ...facts].join("  ");
}

import type { View } from "../../base/view.ts";
import { short } from "../../base/wording.ts";
import type { ReviewAttempt } from "../../desk/tasks/reviews.ts";

export function attemptLine(
  { id, result, reviewer, routing, delivery_head }: ReviewAttempt,
  view: View,
): string {
  const facts = [id, reviewer.model, routing?.classification, short(delivery_head)].filter(Boolean);
  return [view.bold(result?.decision ?? "pending"), ...facts].join("  ");
}

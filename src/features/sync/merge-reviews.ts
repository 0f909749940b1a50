import { digest } from "../../base/names.ts";
import { compareAge, compareText } from "../../base/order.ts";
import { isPendingReview, type ReviewAttempt } from "../../desk/tasks/reviews.ts";
import type { Fields } from "../../store/fields.ts";
import { alignItems } from "./merge-lists.ts";
import { isSameStep, type MergedFields, mergeFields, type Sides } from "./merge-values.ts";

type Attempt = ReviewAttempt | undefined;

/** Keeps every result, in the order in which they came: the gate goes by the latest. */
export function mergeReviews({ base, first, second }: Sides<Fields>): MergedFields {
  const attemptsOf = (side?: Fields): unknown[] => (side?.attempts as unknown[] | undefined) ?? [];
  const aligned = alignItems("attempts", {
    base: attemptsOf(base),
    first: attemptsOf(first),
    second: attemptsOf(second),
  });
  const kept = aligned.flatMap((versions) => survivors(versions as Sides<Attempt>));
  const attempts = [...new Map(kept.map((attempt) => [JSON.stringify(attempt), attempt])).values()].sort(
    (a, b) => compareAge(lastMoment(a), lastMoment(b)) || compareText(a.id, b.id),
  );

  return mergeFields({ base, first: { ...first, attempts }, second: { ...second, attempts } });
}

function survivors({ base, first, second }: Sides<Attempt>): ReviewAttempt[] {
  const present = [first, second].filter((attempt) => attempt !== undefined);
  const changed = present.filter((attempt) => !isSameStep("", attempt, base));
  if (changed.length === 0) return first && second ? [first] : [];

  const complete = changed.filter((attempt) => !isPendingReview(attempt));
  const [one, other] = complete.length > 0 ? complete : changed;
  if (!one || !other || isSameStep("", one, other)) return one ? [one] : [];
  return [one, { ...other, id: `${other.id}-${digest(JSON.stringify(other), 6)}` }];
}

function lastMoment({ completed_at, created_at }: ReviewAttempt): { created_at: string } {
  return { created_at: completed_at ?? created_at };
}

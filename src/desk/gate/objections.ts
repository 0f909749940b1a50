import type { ReviewAttempt } from "../tasks/reviews.ts";

/**
 * The reviews that still stand against `head`: a RETURN of that commit, and an ESCALATE of any. Another's
 * approval ends neither, unless it was given after the driver or a person had answered, and so `settles` it.
 */
export function openObjections(reviews: ReviewAttempt[], head: string | undefined): ReviewAttempt[] {
  const escalations = [...lastWords(reviews).values()].filter(
    ({ result }) => result?.decision === "ESCALATE",
  );
  const ofHead = lastWords(reviews.filter(({ delivery_head }) => delivery_head === head));
  const settled = new Set(reviews.flatMap(({ settles = [] }) => settles));

  return [...new Set([...escalations, ...ofHead.values()])].filter(
    ({ id, result }) => result?.decision !== "APPROVE" && !settled.has(id),
  );
}

/** Each reviewer's latest verdict. */
export function lastWords(reviews: ReviewAttempt[]): Map<string, ReviewAttempt> {
  return new Map(reviews.filter(({ result }) => result).map((review) => [review.reviewer.model, review]));
}

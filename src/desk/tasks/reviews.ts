import * as v from "valibot";
import { now } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import type { RecordKind, Store } from "../../store/store.ts";
import { CriterionSchema } from "./schema.ts";
import { taskName, taskStem } from "./task.ts";

const MISSING = "is missing";

const said = v.pipe(v.string("must be a string"), v.regex(/\S/, "must not be blank"));
const list = v.array(v.string("must be a string"), "must be a list of strings");
const flag = v.boolean("must be true or false");

const ConfidenceSchema = v.pipe(
  v.number("must be a number"),
  v.minValue(0, "must be 0 or more"),
  v.maxValue(1, "must be 1 or less"),
);

/** How a reviewer compared intent, proof and behaviour. ATDD Bun's workflow profile requires all of it. */
export const ReconciledSchema = v.object(
  {
    intent: v.object({ sources: list, expected_behavior: said }, MISSING),
    exercise: v.object({ boundary: said, evidence: list }, MISSING),
    observed: v.object({ behavior: said }, MISSING),
    reconciliation: v.object(
      {
        intent_matches_runtime: flag,
        proof_matches_intent: flag,
        missing_behavior: list,
        unexpected_behavior: list,
        drift: list,
      },
      MISSING,
    ),
    confidence: ConfidenceSchema,
  },
  MISSING,
);

const text = v.string();
const texts = v.array(text);

/** What the reviewer was shown. */
const InputSchema = v.looseObject({
  task: v.looseObject({ title: text, body: v.optional(text), done_when: v.array(CriterionSchema) }),
  plan_artifacts: v.optional(v.array(v.unknown())),
  deterministic_gates: v.optional(texts),
  executable_proof: v.optional(texts),
  runtime: v.optional(v.partial(v.looseObject({ worktree: text, branch: text, head: text }))),
  implementation: v.optional(v.partial(v.looseObject({ changed_files: texts, diff_command: text }))),
});

const ReconciliationSchema = v.looseObject({
  intent_matches_runtime: v.boolean(),
  proof_matches_intent: v.boolean(),
  missing_behavior: texts,
  unexpected_behavior: texts,
  drift: texts,
});

const ResultSchema = v.looseObject({
  decision: v.picklist(["APPROVE", "RETURN", "ESCALATE"]),
  rationale: text,
  intent: v.optional(v.looseObject({ sources: texts, expected_behavior: text })),
  exercise: v.optional(v.looseObject({ boundary: text, evidence: texts })),
  observed: v.optional(v.looseObject({ behavior: text })),
  reconciliation: v.optional(ReconciliationSchema),
  confidence: v.optional(ConfidenceSchema),
});

export const RoutingSchema = v.looseObject({
  classification: text,
  confidence: ConfidenceSchema,
  signals: v.looseObject({}),
});

const AttemptSchema = v.looseObject({
  id: text,
  status: v.picklist(["pending", "complete"]),
  created_at: text,
  completed_at: v.optional(text),
  delivery_head: text,
  routing: v.optional(RoutingSchema),
  reviewer: v.looseObject({ address: text, model: text }),
  convention: v.optional(v.looseObject({ rule_id: text, path: text, package_version: text })),
  input: InputSchema,
  result: v.optional(ResultSchema),
  /** The earlier objections that the driver or a person had answered when this review was made. */
  settles: v.optional(texts),
  /** The run whose job gives the result, where `behavioral-review launch` started one. */
  run: v.optional(text),
  /** It was launched under ATDD Bun's workflow profile, so its result needs the reconciliation fields. */
  reconciles: v.optional(v.boolean()),
});

export const ReviewsSchema = v.looseObject({
  schema: v.optional(v.literal("atdd-workflow/behavioral-reviews/v1")),
  task: text,
  attempts: v.array(AttemptSchema),
});

export type ReviewAttempt = v.InferOutput<typeof AttemptSchema>;
export type ReviewResult = v.InferOutput<typeof ResultSchema>;
type Reviews = v.InferOutput<typeof ReviewsSchema>;

const REVIEWS: RecordKind<Reviews> = { noun: "review", schema: ReviewsSchema };

function reviewsFile(project: string, id: string): string {
  return `${taskStem(project, id)}.reviews.yaml`;
}

/** Oldest first; empty for a task that nobody has reviewed. */
export function readReviews(desk: Store, project: string, id: string): ReviewAttempt[] {
  return desk.find(REVIEWS, reviewsFile(project, id))?.attempts ?? [];
}

/** A result takes the place of its pending attempt. Otherwise an id that is already there writes nothing. */
export function addReview(desk: Store, project: string, id: string, attempt: ReviewAttempt): void {
  desk.update(REVIEWS, reviewsFile(project, id), (reviews): Reviews => {
    if (!reviews) {
      const task = taskName({ project, id });
      return { schema: "atdd-workflow/behavioral-reviews/v1", task, attempts: [attempt] };
    }

    const known = reviews.attempts.find((earlier) => earlier.id === attempt.id);
    if (known && (!isPendingReview(known) || isPendingReview(attempt))) return reviews;
    if (isPendingReview(attempt)) requireNonePending(reviews.attempts, { project, id });
    return { ...reviews, attempts: [...reviews.attempts.filter((each) => each !== known), attempt] };
  });
}

export function isPendingReview({ status }: ReviewAttempt): boolean {
  return status === "pending";
}

export function requireNonePending(attempts: ReviewAttempt[], task: { project: string; id: string }): void {
  const pending = attempts.find(isPendingReview);
  if (!pending) return;

  const finish = pending.run ? `Finish it: deskmoot resume ${pending.run}` : "Wait for its result.";
  throw new Refusal("review-pending", `Review ${pending.id} of ${taskName(task)} is still pending.`, {
    hint: `${finish}\nOr give it up: deskmoot behavioral-review abandon ${task.project}/${task.id}`,
  });
}

export function requirePending(desk: Store, project: string, id: string, attempt?: string): ReviewAttempt {
  const pending = readReviews(desk, project, id).findLast(isPendingReview);
  if (pending && pending.id === (attempt ?? pending.id)) return pending;

  const which = attempt === undefined ? "No review" : `No review ${attempt}`;
  throw new Refusal("no-pending-review", `${which} of ${taskName({ project, id })} is pending.`, {
    hint: `deskmoot behavioral-review open ${project}/${id}`,
  });
}

/** Of two results for one attempt, the second is refused. */
export function completeReview(
  desk: Store,
  { project, id }: { project: string; id: string },
  attempt: string,
  result: ReviewResult,
): ReviewAttempt {
  return desk.locked(reviewsFile(project, id), () => {
    const pending = requirePending(desk, project, id, attempt);
    const complete: ReviewAttempt = { ...pending, status: "complete", completed_at: now(), result };
    addReview(desk, project, id, complete);
    return complete;
  });
}

/** Removes an attempt that is pending. One that has its result stays for good. */
export function withdrawReview(desk: Store, project: string, id: string, attempt: string): void {
  const isMeant = (each: ReviewAttempt): boolean => each.id === attempt && isPendingReview(each);
  if (!readReviews(desk, project, id).some(isMeant)) return;

  desk.update(
    REVIEWS,
    reviewsFile(project, id),
    (reviews = { task: taskName({ project, id }), attempts: [] }) => ({
      ...reviews,
      attempts: reviews.attempts.filter((each) => !isMeant(each)),
    }),
  );
}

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

import * as v from "valibot";
import type { RecordKind, Store } from "../store/store.ts";
import { taskName, taskStem } from "./task.ts";
import { CriterionSchema } from "./task-schema.ts";

const text = v.string();
const texts = v.array(text);
const confidence = v.pipe(v.number(), v.minValue(0, "must be 0 or more"), v.maxValue(1, "must be 1 or less"));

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
  confidence: v.optional(confidence),
});

const AttemptSchema = v.looseObject({
  id: text,
  status: v.picklist(["pending", "complete"]),
  created_at: text,
  completed_at: v.optional(text),
  delivery_head: text,
  routing: v.optional(v.looseObject({ classification: text, confidence, signals: v.looseObject({}) })),
  reviewer: v.looseObject({ address: text, model: text }),
  convention: v.optional(v.looseObject({ rule_id: text, path: text, package_version: text })),
  input: InputSchema,
  result: v.optional(ResultSchema),
  /** The earlier objections that the driver or a person had answered when this review was made. */
  settles: v.optional(texts),
});

const ReviewsSchema = v.looseObject({
  schema: v.optional(v.literal("atdd-workflow/behavioral-reviews/v1")),
  task: text,
  attempts: v.array(AttemptSchema),
});

export type ReviewAttempt = v.InferOutput<typeof AttemptSchema>;
type Reviews = v.InferOutput<typeof ReviewsSchema>;

const REVIEWS: RecordKind<Reviews> = { noun: "review", schema: ReviewsSchema };

function reviewsFile(project: string, id: string): string {
  return `${taskStem(project, id)}.reviews.yaml`;
}

/** Oldest first; empty for a task that nobody has reviewed. */
export function readReviews(desk: Store, project: string, id: string): ReviewAttempt[] {
  return desk.find(REVIEWS, reviewsFile(project, id))?.attempts ?? [];
}

/** An attempt whose id is already there writes nothing. */
export function addReview(desk: Store, project: string, id: string, attempt: ReviewAttempt): void {
  desk.update(REVIEWS, reviewsFile(project, id), (reviews): Reviews => {
    if (!reviews) {
      const task = taskName({ project, id });
      return { schema: "atdd-workflow/behavioral-reviews/v1", task, attempts: [attempt] };
    }
    if (reviews.attempts.some((earlier) => earlier.id === attempt.id)) return reviews;
    return { ...reviews, attempts: [...reviews.attempts, attempt] };
  });
}

import { quoteBareTemplates } from "../../desk/projects/bare-templates.ts";
import { ReviewsSchema } from "../../desk/tasks/reviews.ts";
import { StoredTaskSchema } from "../../desk/tasks/schema.ts";
import type { Fields } from "../../store/fields.ts";
import { decode } from "../../store/yaml/decode.ts";
import { mergeReviews } from "./merge-reviews.ts";
import { mergeTask, progressOf } from "./merge-task.ts";
import { type MergedFields, mergeFields, type Sides } from "./merge-values.ts";

interface MergePolicy {
  /** The version of higher rank wins a clash. Between equals, their text decides. */
  rank(record: Fields): number;
  merge(sides: Sides<Fields>): MergedFields;
  mend?(text: string): string;
  /** Throws if the text is no such record. */
  verify?(file: string, text: string): unknown;
}

const BY_FIELD: MergePolicy = { rank: () => 0, merge: mergeFields };

const POLICIES: [RegExp, Partial<MergePolicy>][] = [
  [
    /^work\/[^/]+\/tasks\/[^/]+\.reviews\.yaml$/,
    { merge: mergeReviews, verify: (file, text) => decode(ReviewsSchema, file, text) },
  ],
  [
    /^work\/[^/]+\/tasks\/[^/]+\.yaml$/,
    { rank: progressOf, merge: mergeTask, verify: (file, text) => decode(StoredTaskSchema, file, text) },
  ],
  [/^work\/[^/]+\/project\.yaml$/, { mend: quoteBareTemplates }],
  [/^work\/.+\/(?:checkpoint|handover)\.yaml$/, { rank: timeOf, merge: mergeUnlessClashing }],
  [/^threads\/[^/]+\/M-/, { merge: mergeUnlessClashing }],
  [/^jobs\//, { rank: completionOf, merge: mergeUnlessClashing }],
];

export function mergePolicyFor(file: string): MergePolicy {
  return { ...BY_FIELD, ...POLICIES.find(([pattern]) => pattern.test(file))?.[1] };
}

/** For a record that is one account of one thing, which a blend of two would falsify. */
function mergeUnlessClashing(sides: Sides<Fields>): MergedFields {
  const { value, objections } = mergeFields(sides);
  return { value: objections.length > 0 ? sides.first : value, objections };
}

function timeOf(record: Fields): number {
  return Date.parse(String(record.updated_at ?? record.recorded_at)) || 0;
}

/** A job that is done must never run again, and a run that has ended stays ended. */
function completionOf(record: Fields): number {
  return Number(record.state === "done" || record.end !== undefined);
}

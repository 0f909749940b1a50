import * as v from "valibot";
import { DeliverySchema } from "../../../engine/records/result.ts";
import { BriefSchema } from "../../tasks/flow/brief.ts";
import { ReviewSettingSchema } from "../../tasks/read-review-setting.ts";

const texts = v.array(v.string());

/** All that a launched review resolved when it began. */
export const ReviewSchema = v.object({
  subject: v.object({
    brief: BriefSchema,
    guidance: texts,
    setting: ReviewSettingSchema,
    address: v.string(),
    delivery: DeliverySchema,
    checks: texts,
    closing: v.optional(v.object({ notes: v.optional(v.string()), denials: v.optional(texts) })),
    gateReferences: texts,
    proofs: texts,
    runtime: v.object({ worktree: v.string(), branch: v.string() }),
  }),
  /** Who may review, strongest first. */
  candidates: v.pipe(texts, v.minLength(1)),
  notices: texts,
  timeout: v.string(),
  /** The run ends once the review is routed, and whoever launched it opens the pane. */
  in_pane: v.boolean(),
});

export type ReviewOptions = v.InferOutput<typeof ReviewSchema>;

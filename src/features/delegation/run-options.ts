import * as v from "valibot";
import { CAPABILITIES } from "../../desk/registered-agents.ts";
import { DeliverySchema } from "../../engine/records/result.ts";
import { ReviewSettingSchema } from "../tasks/flow/review-setting.ts";
import { TaskRunOptionsSchema } from "../tasks/flow/run-options.ts";
import { TreeSchema } from "./options.ts";

export const ORCHESTRA_FLOW = "orchestra";

const texts = v.array(v.string());

/** The job that the tree grows from. */
const LeadSchema = v.object({
  agent: v.string(),
  action: v.picklist(CAPABILITIES),
  /** A plain question, whose answer is all that the caller wants. `filter` is for a plain program. */
  question: v.optional(
    v.object({ filter: v.boolean(), prompt: v.optional(v.string()), input: v.optional(v.string()) }),
  ),
  /** It is told how to delegate. */
  coordinates: v.boolean(),
});

/** A task whose head is under review. */
const ReviewedTaskSchema = v.object({
  brief: TaskRunOptionsSchema.entries.brief,
  guidance: texts,
  setting: ReviewSettingSchema,
  checks: texts,
  proofs: texts,
  runtime: v.optional(v.object({ worktree: v.string(), branch: v.string() })),
  files: DeliverySchema.entries.files,
  /** The portfolio ids and names of those who wrote it. */
  writers: texts,
});

export const OrchestraSchema = v.object({
  tree: TreeSchema,
  lead: LeadSchema,
  /** What becomes of code, if the run may make any. */
  ending: v.optional(
    v.object({
      task: v.string(),
      delivery: TaskRunOptionsSchema,
      /** Whether the project's reviewers judge it, and not the coordinator's own review legs. */
      fans_out: v.boolean(),
      /** A run without code has then failed. */
      required: v.boolean(),
    }),
  ),
  /** In words, what lies between the tree's `base` and `start`. */
  change: v.optional(v.string()),
  /** The pull request under review, and whether the verdict is posted there. */
  pull: v.optional(v.object({ number: v.number(), url: v.string(), post: v.boolean() })),
  reviewed_task: v.optional(ReviewedTaskSchema),
});

export type OrchestraOptions = v.InferOutput<typeof OrchestraSchema>;
export type Lead = OrchestraOptions["lead"];
export type Ending = NonNullable<OrchestraOptions["ending"]>;

import * as v from "valibot";
import { CAPABILITIES } from "../../../desk/registered-agents.ts";
import { BoundsSchema } from "../../../desk/settings.ts";
import { EvidenceSchema } from "../../../desk/tasks/evidence.ts";
import { AttachmentSchema } from "../../../desk/tasks/schema.ts";
import { RosterEntrySchema } from "../../../engine/agent-jobs/agents.ts";
import { DeliverySchema } from "../../../engine/records/result.ts";
import { ReviewSettingSchema } from "../../tasks/flow/review-setting.ts";
import { TaskRunOptionsSchema } from "../../tasks/flow/run-options.ts";

const texts = v.array(v.string());

/** All that a tree resolved when its run began. It reads nothing else. */
const TreeSchema = v.object({
  goal: v.string(),
  roster: v.array(RosterEntrySchema),
  /** The names of the templates that a worker can be given. */
  templates: v.optional(texts),
  bounds: BoundsSchema,
  /** The most that any job of the tree may do. */
  autonomy: v.picklist(["read", "edit", "full"]),
  /** The run's project, for agents that are kept to certain repositories. */
  project: v.optional(v.string()),
  /** For one attempt of a job that names no limit of its own. */
  timeout: v.optional(v.string()),
  /** The commit that the first job sees. Without a repository there is none. */
  start: v.optional(v.string()),
  /** Where the change under review begins, if `start` is the end of one. */
  base: v.optional(v.string()),
  /** How code is written and checked. Without it, no job can implement. */
  code: v.optional(
    v.object({
      target: v.string(),
      remote: v.optional(v.string()),
      checks: texts,
      protect: texts,
      allow: texts,
    }),
  ),
  recipe: v.optional(v.string()),
  /** Set where its reviews may go on a task's record. */
  review: v.optional(ReviewSettingSchema),
});

export type TreeOptions = v.InferOutput<typeof TreeSchema>;

export const ORCHESTRA_FLOW = "orchestra";

/** The job that the tree grows from. */
const LeadSchema = v.object({
  agent: v.string(),
  action: v.picklist(CAPABILITIES),
  /** A plain question, whose answer is all that the caller wants. `filter` is for a plain program. */
  question: v.optional(
    v.object({ filter: v.boolean(), prompt: v.optional(v.string()), input: v.optional(v.string()) }),
  ),
  attachments: v.optional(v.array(AttachmentSchema)),
  /** It is told how to delegate. */
  coordinates: v.boolean(),
});

/** A task whose head is under review. */
const ReviewedTaskSchema = v.object({
  brief: TaskRunOptionsSchema.entries.brief,
  guidance: texts,
  setting: ReviewSettingSchema,
  checks: texts,
  evidence: v.optional(EvidenceSchema),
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
export type CodeEnding = NonNullable<OrchestraOptions["ending"]>;

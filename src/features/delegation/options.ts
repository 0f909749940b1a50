import * as v from "valibot";
import { BoundsSchema } from "../../desk/settings.ts";
import { RosterEntrySchema } from "../../engine/agent-jobs/roster.ts";
import { ReviewSettingSchema } from "../tasks/flow/review-setting.ts";

const texts = v.array(v.string());

/** All that a tree resolved when its run began. It reads nothing else. */
export const TreeSchema = v.object({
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

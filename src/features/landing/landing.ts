import * as v from "valibot";
import { CommandsSchema } from "../../engine/records/result.ts";

/** A branch on its way to its target, with what the gate asks of it. */
export const LandingSchema = v.object({
  target: v.string(),
  branch: v.string(),
  head: v.string(),
  message: v.string(),
  /** The message is from the project's own template, and is used as it stands. */
  templated: v.optional(v.boolean()),
  checks: v.array(v.string()),
  reviewers: v.array(v.string()),
  check_changes: v.array(v.string()),
  squash: v.optional(v.boolean()),
  /** A driver will resolve any conflict, so it takes turns with others who resolve the same files. */
  resolves: v.optional(v.boolean()),
  merged: v.optional(v.object({ onto: v.string(), commit: v.string() })),
  /** What the merge is checked with, if not with what the run began with. */
  commands: v.optional(CommandsSchema),
  /** The same for the branch, once it has taken in the work that changed them. */
  branch_commands: v.optional(CommandsSchema),
  /** The merge failed a check, so it only waits to learn whether the fault is its own. */
  red: v.optional(v.boolean()),
});

/** The same, once its merge is built. */
export const MergedLandingSchema = v.object({
  ...LandingSchema.entries,
  merged: LandingSchema.entries.merged.wrapped,
});

export type Landing = v.InferOutput<typeof LandingSchema>;
export type MergedLanding = v.InferOutput<typeof MergedLandingSchema>;

/** What a list says of any job that finds its merge out of date. */
export const STALE_GIST = "the target or the queue changed, so the merge is built again";

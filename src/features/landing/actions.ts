import * as v from "valibot";
import { defineAction } from "../../engine/action.ts";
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

const attempted = {
  onto: v.string(),
  /** Set if work that landed during the run has changed the evident setup or checks. */
  commands: v.optional(CommandsSchema),
};

const merge = {
  spec: v.object({ landing: LandingSchema }),
  result: v.union([
    v.object({ ...attempted, conflicts: v.array(v.string()) }),
    // Where the target has the work already, `commit` is `onto`, and there is no new tree.
    v.object({ ...attempted, commit: v.string(), tree: v.optional(v.string()) }),
  ]),
};

/** How a commit left the queue. */
export const LandResultSchema = v.variant("landing", [
  v.object({ landing: v.literal("moved"), commit: v.string() }),
  v.object({ landing: v.literal("blocked"), summary: v.string() }),
  v.object({ landing: v.picklist(["stale", "returned", "steered"]) }),
]);

const land = {
  spec: v.object({ landing: MergedLandingSchema }),
  result: LandResultSchema,
};

declare module "../../engine/records/job-schema.ts" {
  interface ActionSchemas {
    merge: typeof merge;
    land: typeof land;
  }
}

export const LANDINGS = {
  moved: {},
  blocked: { isSetback: true },
  stale: { gist: STALE_GIST },
  steered: { gist: "held back, since the driver has new instructions" },
  returned: { gist: "the merge is red on what has landed", isSetback: true },
};

export default [
  defineAction({
    name: "merge",
    ...merge,
    run: async (work) => (await import("./merge.ts")).mergeOntoTarget(work),
    describe(result) {
      if (!("conflicts" in result)) return {};
      const { conflicts } = result;
      return {
        gist: `conflicts in ${conflicts.join(", ")}`,
        isSetback: true,
        lists: { Conflicts: conflicts },
      };
    },
  }),
  defineAction({
    name: "land",
    ...land,
    run: async (work) => (await import("./land.ts")).landCommit(work),
    describe: ({ landing }) => LANDINGS[landing],
  }),
];

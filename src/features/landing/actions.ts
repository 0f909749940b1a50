import * as v from "valibot";
import { defineAction } from "../../engine/action.ts";
import { CommandsSchema } from "../../engine/records/result.ts";
import { LandingSchema, MergedLandingSchema, STALE_GIST } from "./landing.ts";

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

const land = {
  spec: v.object({ landing: MergedLandingSchema }),
  result: v.variant("landing", [
    v.object({ landing: v.literal("moved"), commit: v.string() }),
    v.object({ landing: v.literal("blocked"), summary: v.string() }),
    v.object({ landing: v.picklist(["stale", "returned"]) }),
  ]),
};

declare module "../../engine/records/job-schema.ts" {
  interface ActionSchemas {
    merge: typeof merge;
    land: typeof land;
  }
}

const LANDINGS = {
  moved: {},
  blocked: { isSetback: true },
  stale: { gist: STALE_GIST },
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

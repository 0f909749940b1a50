import * as v from "valibot";
import { defineAction } from "../../engine/action.ts";
import { ExitSchema, ObstacleSchema } from "../../engine/records/result.ts";
import { MergedLandingSchema, STALE_GIST } from "../landing/actions.ts";

const texts = v.optional(v.array(v.string()));

const check = {
  spec: v.object({
    command: v.string(),
    place: v.object({ kind: v.literal("commit"), commit: v.string() }),
    /** Takes the place of the run's `setup` for this check. */
    setup: texts,
    /** Makes it a trial of these commands, which fails only if this machine cannot run them. */
    trial: texts,
    /** The merge that it checks, which waits in the queue of its target. */
    landing: v.optional(MergedLandingSchema),
  }),
  result: v.object({
    ...ExitSchema.entries,
    // A check that was stopped has none of these three, and counts as red. A trial may have no output.
    exit_status: v.optional(v.number(), 1),
    output: v.optional(v.string(), ""),
    log: v.optional(v.string(), ""),
    /** It was stopped, since its merge can no longer land. */
    landing: v.optional(v.literal("stale")),
    /** How the only check of a trial exited. */
    check_status: v.optional(v.number()),
    /** What keeps a trial's commands from running. */
    obstacle: v.optional(ObstacleSchema),
  }),
};

declare module "../../engine/records/job-schema.ts" {
  interface ActionSchemas {
    check: typeof check;
  }
}

export default [
  defineAction({
    name: "check",
    ...check,
    run: async (work) => (await import("./check.ts")).checkCommit(work),
    describe: ({ landing, obstacle }) => ({ gist: landing && STALE_GIST, obstacle }),
    isConfined: () => true,
    isPortable: true,
  }),
];

import * as v from "valibot";
import { defineAction } from "../../engine/action.ts";
import { CommandsSchema } from "../../engine/records/result.ts";
import { LANDINGS, LandResultSchema } from "../landing/actions.ts";
import { RevertRequestSchema } from "./flow.ts";

const texts = v.array(v.string());

/** The commits of a revert, which no branch holds yet. */
const ReversalSchema = v.object({
  onto: v.string(),
  /** What the target moves to. It is `onto` where the change has gone from there already. */
  commit: v.string(),
  /** The commit that takes the change out: `commit`, or one that a person made. */
  revert: v.string(),
  /** The change, made again after that. The task's branch moves here. */
  restored: v.string(),
});

export type RevertRequest = v.InferOutput<typeof RevertRequestSchema>;
export type Reversal = v.InferOutput<typeof ReversalSchema>;

const attempted = {
  /** The reverse alone, for a person to cherry-pick. */
  reverse: v.string(),
  dependants: v.object({ waiting: texts, landed: texts }),
};

const build = {
  spec: v.object({ revert: RevertRequestSchema }),
  result: v.union([
    v.object({ ...attempted, conflicts: texts }),
    v.object({ ...attempted, reversal: ReversalSchema, commands: CommandsSchema }),
  ]),
};

const land = {
  spec: v.object({
    revert: RevertRequestSchema,
    reversal: ReversalSchema,
    /** What it was checked with. */
    commands: CommandsSchema,
    red: v.optional(v.boolean()),
  }),
  result: LandResultSchema,
};

declare module "../../engine/records/job-schema.ts" {
  interface ActionSchemas {
    "build-revert": typeof build;
    "land-revert": typeof land;
  }
}

export default [
  defineAction({
    name: "build-revert",
    ...build,
    run: async (work) => (await import("./jobs.ts")).buildRevert(work),
    describe: (result) =>
      "conflicts" in result
        ? {
            gist: `conflicts in ${result.conflicts.join(", ")}`,
            isSetback: true,
            lists: { Conflicts: result.conflicts },
          }
        : {},
  }),
  defineAction({
    name: "land-revert",
    ...land,
    run: async (work) => (await import("./jobs.ts")).landRevert(work),
    describe: ({ landing }) => LANDINGS[landing],
  }),
];

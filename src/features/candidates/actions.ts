import * as v from "valibot";
import { defineAction } from "../../engine/action.ts";
import { BranchPlaceSchema } from "../../engine/records/job-schema.ts";
import { DeliverySchema } from "../../engine/records/result.ts";

const count = v.optional(v.number());
const text = v.optional(v.string());

/** How one candidate came out of the comparison. */
const StandingSchema = v.object({
  number: v.number(),
  /** Why it was not compared. */
  dropped: text,
  /** How the new tests of each other candidate did on its code. */
  rival_tests: v.optional(
    v.array(v.object({ of: v.number(), result: v.picklist(["pass", "fail", "unknown"]) })),
  ),
  /** Its place in the reviewer's ranking, from 1. */
  rank: count,
});

export type Standing = v.InferOutput<typeof StandingSchema>;

const adopt = {
  spec: v.object({
    /** The task's own branch and worktree. */
    place: BranchPlaceSchema,
    chosen: v.number(),
    /** The commit to put there, or the ref that names it. */
    source: v.string(),
    /** The branch that keeps what the task's branch holds until now. */
    keep_on: text,
    why: v.string(),
    standings: v.optional(v.array(StandingSchema)),
  }),
  result: v.object({ delivery: DeliverySchema }),
};

declare module "../../engine/records/job-schema.ts" {
  interface ActionSchemas {
    adopt: typeof adopt;
  }
}

export default [
  defineAction({ name: "adopt", ...adopt, run: async (work) => (await import("./adopt.ts")).adopt(work) }),
];

import * as v from "valibot";
import { defineAction } from "../action.ts";
import { BranchPlaceSchema, CodeSchema } from "../records/place.ts";
import { DeliverySchema, LeftOutSchema } from "../records/result.ts";

const OnBranchSchema = v.object({ place: BranchPlaceSchema });

const commit = { spec: OnBranchSchema, result: v.object({ delivery: DeliverySchema }) };

const combine = {
  spec: v.union([
    OnBranchSchema,
    // Its place is the merged code of the jobs that it needs, once it has started.
    v.object({ place: v.optional(v.never()), code: v.object({ write: CodeSchema.entries.write.wrapped }) }),
  ]),
  result: v.object({
    delivery: DeliverySchema,
    overlaps: v.optional(v.array(v.looseObject({ path: v.string(), jobs: v.array(v.string()) }))),
  }),
};

const removal = {
  spec: OnBranchSchema,
  result: v.object({
    /** What the removed worktree held that no commit does. */
    left_out: v.optional(LeftOutSchema),
  }),
};

declare module "../records/job-schema.ts" {
  interface ActionSchemas {
    commit: typeof commit;
    combine: typeof combine;
    clear: typeof removal;
    shelve: typeof removal;
    release: typeof removal;
  }
}

export default [
  defineAction({
    name: "commit",
    ...commit,
    run: async (work) => (await import("./leave-worktree.ts")).commitLooseWork(work),
    // The hooks are the repository's code.
    isConfined: () => true,
  }),
  defineAction({
    name: "combine",
    ...combine,
    run: async (work) => (await import("./combine.ts")).combineCode(work),
    placesItself: true,
  }),
  defineAction({
    name: "clear",
    ...removal,
    run: async (work) => (await import("./leave-worktree.ts")).clearWorktree(work),
  }),
  defineAction({
    name: "shelve",
    ...removal,
    run: async (work) => (await import("./leave-worktree.ts")).shelveWorktree(work),
  }),
  defineAction({
    name: "release",
    ...removal,
    run: async (work) => (await import("./leave-worktree.ts")).releaseWorktree(work),
  }),
];

import * as v from "valibot";
import { defineAction } from "../action.ts";
import { AgentJobResultSchema, AgentSpecSchema } from "../records/agent-job.ts";
import { BranchPlaceSchema, CodeSchema } from "../records/job-schema.ts";
import { DeliverySchema, ExitSchema, LeftOutSchema } from "../records/result.ts";
import type { AgentWork } from "../work.ts";

const reader = { spec: AgentSpecSchema, result: AgentJobResultSchema };

const SaidSchema = v.object({ ...AgentJobResultSchema.entries, delivery: v.optional(DeliverySchema) });

/** A flow always gets a writer's delivery. Only the record of work that was done outside has none. */
const writer = {
  spec: AgentSpecSchema,
  result: v.pipe(SaidSchema, v.required(SaidSchema, ["delivery"])),
};

const agent = {
  run: async (work: AgentWork) => (await import("../agent-jobs/run-agent.ts")).runAgent(work),
  isConfined: () => true,
  isPaid: true,
  isPortable: true,
};

const command = {
  spec: v.object({
    command: v.string(),
    variables: v.optional(v.record(v.string(), v.string())),
    /** Further attempts after a failure. */
    retry: v.optional(v.number()),
  }),
  // A person who does the job by hand gives only an answer.
  result: v.pick(ExitSchema, ["exit_status"]),
};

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
    ask: typeof reader;
    implement: typeof writer;
    review: typeof reader;
    run: typeof command;
    commit: typeof commit;
    combine: typeof combine;
    clear: typeof removal;
    shelve: typeof removal;
    release: typeof removal;
  }
}

export default [
  defineAction({ name: "ask", ...reader, ...agent }),
  defineAction({ name: "implement", ...writer, ...agent }),
  defineAction({ name: "review", ...reader, ...agent }),
  /** A shell command of the user's, which must exit 0. */
  defineAction({
    name: "run",
    ...command,
    run: async (work) => (await import("./command.ts")).runCommand(work),
    isConfined: ({ place }) => place !== undefined && place.kind !== "folder",
    beginsAtOnce: ({ code, place, attempts }) => !code && place?.kind === "folder" && attempts.length === 0,
    isPortable: true,
  }),
  defineAction({
    name: "commit",
    ...commit,
    run: async (work) => (await import("./worktree.ts")).commitLooseWork(work),
    // The hooks are the repository's code.
    isConfined: () => true,
  }),
  defineAction({
    name: "combine",
    ...combine,
    run: async (work) => (await import("./worktree.ts")).combineCode(work),
    placesItself: true,
  }),
  defineAction({
    name: "clear",
    ...removal,
    isInternal: true,
    run: async (work) => (await import("./worktree.ts")).clearWorktree(work),
  }),
  defineAction({
    name: "shelve",
    ...removal,
    isInternal: true,
    run: async (work) => (await import("./worktree.ts")).shelveWorktree(work),
  }),
  defineAction({
    name: "release",
    ...removal,
    isInternal: true,
    run: async (work) => (await import("./worktree.ts")).releaseWorktree(work),
  }),
];

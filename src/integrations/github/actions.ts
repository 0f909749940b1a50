import * as v from "valibot";
import { defineAction, type ResultDescription } from "../../engine/action.ts";
import { PromptSchema } from "../../engine/records/agent-job.ts";
import type { JobResult } from "../../engine/records/job-schema.ts";
import { LandingSchema, STALE_GIST } from "../../features/landing/actions.ts";
import {
  EndedSchema,
  ReplySchema,
  ResumeSchema,
  StartSchema,
  StoppedSchema,
  WatchOptionsSchema,
} from "./flow/schemas.ts";

const onPull = v.object({ landing: LandingSchema });

const MergedSchema = v.object({ landing: v.literal("moved"), commit: v.string() });

const publish = {
  spec: onPull,
  result: v.union([MergedSchema, StoppedSchema, v.object({ summary: v.string() })]),
};

const mergePull = {
  spec: onPull,
  result: v.union([
    MergedSchema,
    StoppedSchema,
    // The target has moved, and this merge with it must be checked first.
    v.object({ landing: v.literal("stale"), onto: v.string(), commit: v.string(), tree: v.string() }),
  ]),
};

const comment = { spec: v.object({ prompt: PromptSchema }), result: v.object({}) };

const nothing = v.object({});
const begun = v.object({ runId: v.string() });

const startRun = { spec: v.object({ step: StartSchema }), result: begun };
const startReview = { spec: v.object({ reviewer: v.string() }), result: begun };
const resumeRun = {
  spec: v.object({ step: ResumeSchema, lastRun: WatchOptionsSchema.entries.lastRun }),
  result: v.union([
    // A run that has passed stays as it is, and its task gets its rounds anew.
    v.object({ runId: v.string(), effect: v.picklist(["reopened", "rounds", "none"]) }),
    v.object({ refused: v.string(), hint: v.optional(v.string()) }),
  ]),
};
const followHead = {
  spec: v.object({ from: v.optional(v.string()) }),
  result: v.object({ branch: v.string(), commit: v.string() }),
};
const noteReady = { spec: nothing, result: nothing };
const endPull = { spec: v.object({ step: EndedSchema }), result: nothing };
const reply = { spec: v.object({ reply: ReplySchema }), result: nothing };

declare module "../../engine/records/job-schema.ts" {
  interface ActionSchemas {
    publish: typeof publish;
    "merge-pull": typeof mergePull;
    comment: typeof comment;
    "start-run": typeof startRun;
    "start-review": typeof startReview;
    "resume-run": typeof resumeRun;
    "follow-head": typeof followHead;
    "note-ready": typeof noteReady;
    "end-pull": typeof endPull;
    reply: typeof reply;
  }
}

function describe(result: JobResult<"publish" | "merge-pull">): ResultDescription {
  if ("obstacle" in result) return { obstacle: result.obstacle };
  return "landing" in result && result.landing === "stale" ? { gist: STALE_GIST } : {};
}

const watchJobs = () => import("./watch/jobs.ts");

export default [
  defineAction({
    name: "publish",
    ...publish,
    run: async (work) => (await import("./pulls/publish.ts")).publish(work),
    describe,
  }),
  defineAction({
    name: "merge-pull",
    ...mergePull,
    run: async (work) => (await import("./pulls/merge.ts")).mergePull(work),
    describe,
  }),
  defineAction({
    name: "comment",
    ...comment,
    run: async (work) => (await import("./pulls/review.ts")).postVerdict(work),
  }),
  defineAction({ name: "start-run", ...startRun, run: async (work) => (await watchJobs()).startRun(work) }),
  defineAction({
    name: "start-review",
    ...startReview,
    run: async (work) => (await watchJobs()).startReview(work),
  }),
  defineAction({
    name: "resume-run",
    ...resumeRun,
    run: async (work) => (await watchJobs()).resumeRun(work),
  }),
  defineAction({
    name: "follow-head",
    ...followHead,
    run: async (work) => (await watchJobs()).followHead(work),
  }),
  defineAction({
    name: "note-ready",
    ...noteReady,
    run: async (work) => (await watchJobs()).noteReady(work),
  }),
  defineAction({ name: "end-pull", ...endPull, run: async (work) => (await watchJobs()).endPull(work) }),
  defineAction({ name: "reply", ...reply, run: async (work) => (await watchJobs()).reply(work) }),
];

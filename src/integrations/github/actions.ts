import * as v from "valibot";
import { defineAction, type ResultDescription } from "../../engine/action.ts";
import { PromptSchema } from "../../engine/records/agent-job.ts";
import type { JobResult } from "../../engine/records/job-schema.ts";
import { ObstacleSchema } from "../../engine/records/result.ts";
import { LandingSchema, STALE_GIST } from "../../features/landing/actions.ts";

const onPull = v.object({ landing: LandingSchema });

const MergedSchema = v.object({ landing: v.literal("moved"), commit: v.string() });

/** What keeps a pull request from being published or merged. */
export const StoppedSchema = v.object({
  obstacle: ObstacleSchema,
  /** A commit that the branch must take in. */
  onto: v.optional(v.string()),
  /** What the red checks or the review bots said. */
  output: v.optional(v.string()),
  /** The causes of the bots' findings, so that no driver hears one twice. */
  findings: v.optional(v.array(v.string())),
});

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

declare module "../../engine/records/job-schema.ts" {
  interface ActionSchemas {
    publish: typeof publish;
    "merge-pull": typeof mergePull;
    comment: typeof comment;
  }
}

function describe(result: JobResult<"publish" | "merge-pull">): ResultDescription {
  if ("obstacle" in result) return { obstacle: result.obstacle };
  return "landing" in result && result.landing === "stale" ? { gist: STALE_GIST } : {};
}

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
];

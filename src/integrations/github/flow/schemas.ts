import * as v from "valibot";
import { ObstacleSchema } from "../../../engine/records/result.ts";

const text = v.optional(v.string());

/** What keeps a pull request from being published or merged. */
export const StoppedSchema = v.object({
  obstacle: ObstacleSchema,
  /** A commit that the branch must take in. */
  onto: text,
  /** What the red checks or the review bots said. */
  output: text,
  /** The causes of the bots' findings, so that no driver hears one twice. */
  findings: v.optional(v.array(v.string())),
});

/** The comments, reviews, checks and commits that a step answers. Each is answered once. */
const causes = v.array(v.string());

const ResumeCommentSchema = v.object({
  cause: v.string(),
  author: v.string(),
  createdAt: v.string(),
  wish: v.object({
    /** The id of a run or of a job. */
    run: text,
    verb: v.optional(v.picklist(["retry", "continue", "abort", "answer"])),
    text,
  }),
});

export const EndedSchema = v.object({
  kind: v.literal("ended"),
  state: v.picklist(["merged", "closed"]),
  hadPassed: v.boolean(),
});

export const StartSchema = v.object({
  kind: v.literal("run"),
  purpose: v.picklist(["feedback", "verify", "publish", "merge"]),
  causes,
  feedback: text,
  roundsLeft: v.number(),
  /** The task's run asked for `--merge`. */
  merge: v.boolean(),
});

export const ResumeSchema = v.variant("kind", [
  v.object({ kind: v.literal("resume"), comment: ResumeCommentSchema }),
  // Nobody answered the run in time, it was killed, or it could not reach GitHub.
  v.object({ kind: v.picklist(["expired", "interrupted", "outage"]), runId: v.string() }),
]);

export const ReplySchema = v.object({ sentence: v.string(), quote: text, mark: text });

const StepSchema = v.variant("kind", [
  EndedSchema,
  StartSchema,
  ResumeSchema,
  v.object({ kind: v.literal("ready"), causes }),
  v.object({ kind: v.picklist(["ignore", "stuck"]), causes, reason: v.string() }),
  v.object({ kind: v.literal("fetch"), from: text }),
  v.object({ kind: v.literal("review"), causes, reviewer: v.string() }),
  v.object({ kind: v.literal("agree"), head: v.string() }),
  v.object({ kind: v.literal("reply"), causes, reply: ReplySchema }),
  v.object({
    kind: v.literal("tell"),
    runId: v.string(),
    outcome: v.string(),
    reason: v.string(),
    /** The comment that would go on with the run, if it has halted and still holds its task. */
    command: text,
  }),
]);

/** The options of a run of the watcher: one step, and the task's run as it was when that was decided. */
export const WatchOptionsSchema = v.object({
  step: StepSchema,
  lastRun: v.optional(v.object({ id: v.string(), ended_at: text })),
});

export type WatchOptions = v.InferOutput<typeof WatchOptionsSchema>;
export type WatchStep = WatchOptions["step"];
export type ResumeComment = v.InferOutput<typeof ResumeCommentSchema>;

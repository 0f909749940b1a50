import * as v from "valibot";
import { LandingPolicySchema } from "../../../desk/projects/project.ts";
import { ClaimSchema } from "../../../desk/tasks/changes.ts";
import { EvidenceSchema } from "../../../desk/tasks/evidence.ts";
import { TaskPlanSchema } from "../../../desk/tasks/schema.ts";
import { readOptions } from "../../../engine/flow.ts";
import { BranchPlaceSchema } from "../../../engine/records/job-schema.ts";
import { type Attempt, DeliverySchema, SessionSchema } from "../../../engine/records/result.ts";
import type { Run } from "../../../engine/records/run.ts";
import { AgentChoiceSchema } from "../../../integrations/jev/flow.ts";
import { BriefSchema } from "./brief.ts";
import { EarlierRedSchema } from "./earlier-red.ts";
import { ReviewSettingSchema } from "./review-setting.ts";
import { WordsSchema } from "./steering.ts";

const texts = v.array(v.string());

/** All that a run resolved when it began. The flow reads nothing else. */
export const TaskRunOptionsSchema = v.object({
  /** Begin with a turn of the driver, with what is on the branch, or with landing that. */
  begin: v.picklist(["implement", "verify", "land"]),
  /** This machine has not run the setup and the checks yet. */
  tries_base: v.optional(v.boolean()),
  /** A plan comes first. The planner reads `commit`, and revises the task's `earlier` plan. */
  planning: v.optional(v.object({ commit: v.string(), earlier: v.optional(TaskPlanSchema) })),
  claim: ClaimSchema,
  brief: BriefSchema,
  feedback: v.optional(v.string()),
  place: BranchPlaceSchema,
  /** The agents that can work, strongest first. */
  portfolio: texts,
  /** Those that may review, where a registration makes that another list. */
  judges: v.optional(texts),
  /** The portfolio id behind each registered name. */
  entries: v.optional(v.record(v.string(), v.string())),
  driver: v.optional(v.string()),
  /** Who picked the driver, if nobody named one and none has worked on the task. */
  choice: v.optional(AgentChoiceSchema),
  reviewers: texts,
  review: v.optional(ReviewSettingSchema),
  /** There is a key for Jev, so each review is routed by a job. */
  routes: v.optional(v.boolean()),
  protect: texts,
  allow: texts,
  rounds: v.number(),
  timeout: v.string(),
  autonomy: v.optional(v.literal("full")),
  merge: v.boolean(),
  land: v.optional(v.picklist(["local", "pr"])),
  /** Merge or squash, the commit message, and where pull requests go. */
  landing: v.optional(LandingPolicySchema),
  accept: v.optional(v.object({ by: v.string(), reason: v.string() })),
  /** The branch as it stood, for a run that begins with landing. */
  delivery: v.optional(DeliverySchema),
  /** The tip of its pull request, if someone else has added commits there. */
  incoming: v.optional(v.string()),
  /** A commit whose checks and reviews still count. */
  passed: v.optional(v.string()),
  /** The reviews that stood against the branch when the run began. An escalation names no `commit`. */
  objections: v.optional(
    v.array(v.object({ id: v.string(), reviewer: v.string(), commit: v.optional(v.string()) })),
  ),
  /** No native review is asked for, so new work stops once it is checked. */
  skips_review: v.optional(v.boolean()),
  /** What earlier runs of this task left. */
  history: v.object({
    writers: texts,
    guidance: texts,
    /** What people said to it, and no driver came to hear. */
    unheard: v.optional(v.array(WordsSchema)),
    session: v.optional(SessionSchema),
    notes: v.optional(v.string()),
    denials: v.optional(texts),
    evidence: v.optional(EvidenceSchema),
    red: v.optional(EarlierRedSchema),
  }),
});

export type TaskRunOptions = v.InferOutput<typeof TaskRunOptionsSchema>;

/** Two names for one portfolio entry are one writer, so neither is independent of the other. */
export function portfolioIdOf({ entries = {} }: Pick<TaskRunOptions, "entries">, agent: string): string {
  return (Object.hasOwn(entries, agent) && entries[agent]) || agent;
}

/** By portfolio id, which stays true when a registration is removed or changed. */
export function writersIn(attempts: Attempt[]): string[] {
  return attempts.flatMap(({ portfolio, agent }) => portfolio ?? agent ?? []);
}

/** A delegation tree that may make code keeps the same options among its own. */
const TreeEndingSchema = v.object({ ending: v.optional(v.object({ delivery: TaskRunOptionsSchema })) });

/** The options of a run that holds a task, by its flow's stored name. One that only reads its task has none. */
export function taskRunOptionsOf(run: Run): TaskRunOptions | undefined {
  if (run.flow === "deliver") return readOptions(run, TaskRunOptionsSchema);
  if (run.flow !== "orchestra" || run.task === undefined) return undefined;
  return readOptions(run, TreeEndingSchema).ending?.delivery;
}

/** A task's flow numbers the turns that cost a round, and names the others for their cause. */
export function isFreeTurn({ id, name }: { id: string; name: string }): boolean {
  return /[.-]implement-\d/.test(id) && !/implement[ -]\d/.test(name);
}

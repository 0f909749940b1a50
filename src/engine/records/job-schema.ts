import * as v from "valibot";
import {
  type AgentActionName,
  AgentJobResultSchema,
  AgentSpecSchema,
  isAgentAction,
  PromptSchema,
} from "./agent-job.ts";
import { AttemptSchema, FailureSchema } from "./attempt.ts";
import { EarlierEndsSchema } from "./earlier-ends.ts";
import { CodeSchema, PlaceSchema } from "./place.ts";
import { type CommandExit, CommonResultSchema, ExitSchema } from "./result.ts";

const text = v.optional(v.string());
const texts = v.optional(v.array(v.string()));
const count = v.optional(v.number());

export const JOB_STATES = [
  "waiting",
  "ready",
  "running",
  "done",
  "failed",
  "blocked",
  "paused",
  "cancelled",
] as const;

/** What a flow may say of a job, whatever its action. */
const CommonSpecSchema = v.object({
  name: v.string(),
  title: text,
  type: text,
  /** 1 is the most urgent. */
  priority: count,
  /** Left to the board's workers, not to the run's runner. */
  board: v.optional(v.boolean()),
  /** A record of work that is done outside Deskmoot. Nothing runs it, and no gate counts it. */
  outside: v.optional(v.boolean()),
  /** Waits for a person's word before it starts. */
  approve: v.optional(v.boolean()),
  parent: text,
  seat: text,
  place: v.optional(PlaceSchema),
  code: v.optional(CodeSchema),
  timeout: text,
  notices: texts,
  prompt: v.optional(PromptSchema),
});

/** What the engine keeps of every job. */
const LifeSchema = v.object({
  schema: v.literal("deskmoot/job/v1"),
  id: v.string(),
  root: v.string(),
  state: v.picklist(JOB_STATES),
  workflow: text,
  project: text,
  task: text,
  needs: v.array(v.string()),
  created_at: v.string(),
  started_at: text,
  ended_at: text,
  /** Time spent waiting for a slot or for a usage limit to reset. */
  waited_ms: count,
  earlier_ends: EarlierEndsSchema,
  attempts: v.array(AttemptSchema),
  /** The agent that has it now, if any has. */
  agent: text,
  /** How many attempts lay behind the job when a person last asked for another go, and what they added. */
  reopened: v.optional(v.looseObject({ after: v.number(), instructions: text })),
  approved: v.optional(v.looseObject({ at: v.string(), text })),
  /** `machine` is where the worker runs. A person's or live agent's claim has none. */
  claimed: v.optional(v.looseObject({ by: v.string(), at: v.string(), machine: text })),
  /** A changed plan has no use for it any more. */
  superseded: v.optional(v.boolean()),
  /** The job of an earlier run whose result this is, and which has its attempts. */
  carried_from: text,
  failure: v.optional(FailureSchema),
});

export const ResultSchema = v.looseObject({
  ...CommonResultSchema.entries,
  ...AgentJobResultSchema.entries,
  ...ExitSchema.entries,
});

/**
 * What every reading of a job's file checks, with no action's definition at hand: the common fields, and those of
 * agents and commands, which all listings show. `requireValid` checks an action's own before they are acted on.
 */
export const JobSchema = v.looseObject({
  ...LifeSchema.entries,
  result: v.optional(ResultSchema),
  action: v.string(),
  ...CommonSpecSchema.entries,
  ...AgentSpecSchema.entries,
  command: text,
});

/** A job as its file holds it. */
export type JobRecord = v.InferOutput<typeof JobSchema>;

/** The `spec` and `result` schemas of each action, by its name. The file that defines an action adds its own. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be added to.
export interface ActionSchemas {}

export type ActionName = keyof ActionSchemas;

type OwnSpec<Name extends ActionName> = { action: Name } & v.InferOutput<typeof CommonSpecSchema> &
  v.InferInput<ActionSchemas[Name]["spec"]>;

/** What a flow asks for. The job's id is its run's id and `key`, so asking twice makes one job. */
export type JobSpec<Name extends ActionName = ActionName> = {
  [Each in Name]: OwnSpec<Each> & { key: string; needs?: string[] };
}[Name];

export type JobResult<Name extends ActionName = ActionName> = {
  [Each in Name]: v.InferOutput<typeof CommonResultSchema> & v.InferInput<ActionSchemas[Each]["result"]>;
}[Name];

export type Job<Name extends ActionName = ActionName> = {
  [Each in Name]: v.InferOutput<typeof LifeSchema> & OwnSpec<Each> & { result?: JobResult<Each> };
}[Name];

/** A job that is done, as a flow gets it: its result has passed its action's schema. */
export type DoneJob<Name extends ActionName = ActionName> = {
  [Each in Name]: Job<Each> & { result: JobResult<Each> & v.InferOutput<ActionSchemas[Each]["result"]> };
}[Name];

export type JobState = (typeof JOB_STATES)[number];
export type AgentJob = Job<AgentActionName>;
export type AgentSpec = JobSpec<AgentActionName>;
export type AgentJobResult = JobResult<"ask">;

export function isJobOf<Name extends ActionName, J extends { action: string }>(
  name: Name,
  job: J,
): job is Extract<J, { action: Name }> {
  return job.action === name;
}

/** The jobs of one action, with its types. */
export function jobsOf<Name extends ActionName, J extends { action: string }>(
  name: Name,
  jobs: Iterable<J>,
): Extract<J, { action: Name }>[] {
  return [...jobs].filter((job) => isJobOf(name, job));
}

export function agentResultOf(job: Pick<Job, "action" | "result">): AgentJobResult | undefined {
  return isAgentAction(job.action) ? job.result : undefined;
}

/** The shell command that the job runs, if it runs one. */
export function commandOf(job: { action: string; command?: string }): string | undefined {
  return job.command;
}

/** How that command ended. */
export function exitOf({ result }: Pick<Job, "result">): CommandExit | undefined {
  return result && "exit_status" in result && result.exit_status !== undefined ? result : undefined;
}

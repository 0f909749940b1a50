import * as v from "valibot";
import {
  type AgentActionName,
  AgentJobResultSchema,
  AgentSpecSchema,
  isAgentAction,
  PromptSchema,
} from "./agent-job.ts";
import {
  AttemptSchema,
  type CommandExit,
  CommonResultSchema,
  EarlierEndsSchema,
  ExitSchema,
  FailureSchema,
} from "./result.ts";

const text = v.optional(v.string());
const texts = v.optional(v.array(v.string()));

export const BranchPlaceSchema = v.looseObject({
  kind: v.literal("branch"),
  branch: v.string(),
  worktree: v.string(),
  /** Where the branch starts if it is new. */
  start: v.string(),
  /** The branch that the work is measured against. */
  target: v.string(),
  /** For a pull request, the target is that branch of this remote. */
  remote: text,
  /** A commit to merge in first, leaving any conflicts to the agent. */
  merge: text,
  message: v.string(),
  /** What a later round was asked to do. Its commit says so, unless the driver's closing words say better. */
  round_message: text,
  /** A person's own message for the commit, which is tried as it stands. */
  given_message: text,
  /** The project's checks, so that a change to them is noticed. */
  checks: v.array(v.string()),
  /** The driver has been told of secrets on the branch, so a message that still holds one is rewritten. */
  secrets_named: v.optional(v.boolean()),
  has_work: v.optional(v.boolean()),
  /** A person knows that `setup` fails on the base, and wants the driver to start all the same. */
  setup_may_fail: v.optional(v.boolean()),
  /** `start` is the code of the jobs that this one needs, which flows on even if this one adds nothing. */
  inherited: v.optional(v.boolean()),
});

const PlaceSchema = v.variant("kind", [
  BranchPlaceSchema,
  v.looseObject({
    kind: v.literal("commit"),
    commit: v.string(),
    base: text,
    /** It is the code of the jobs that this one needs, and so flows on. */
    inherited: v.optional(v.boolean()),
  }),
  v.looseObject({ kind: v.literal("folder"), path: v.string() }),
]);

/** For a job that works on the commits of the jobs it needs. It becomes a place when the job starts. */
export const CodeSchema = v.looseObject({
  /** The commit to work on if none of those has one. */
  start: text,
  write: v.optional(v.omit(BranchPlaceSchema, ["kind", "start"])),
  /** The job need not write, and then leaves no branch. */
  optional: v.optional(v.boolean()),
  /** Branches to delete once the written one holds all that they do. */
  prune: texts,
  /** Report the files that several of those jobs changed. */
  overlaps: v.optional(v.boolean()),
});
export type BranchPlace = Extract<Place, { kind: "branch" }>;
export type Place = v.InferOutput<typeof PlaceSchema>;

export type BranchToWrite = NonNullable<v.InferOutput<typeof CodeSchema>["write"]>;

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
  /** The number of the candidate that it works for. */
  candidate: count,
  /** It puts candidates in order, so its decision approves nothing. */
  ranks: v.optional(v.boolean()),
  /** Once its run has a job of a later phase, its outcome has been acted on, and it is not tried again. */
  phase: count,
  /** The sandbox shows it no branch whose name begins with this, but its own, and no record of its run's jobs. */
  unseen: text,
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
  /** The times in which nothing ran for it, after an interruption or a kill. The last may be open. */
  pauses: v.optional(v.array(v.object({ from: v.string(), to: text }))),
  /** Where its branch stood before it began, if that held work already. */
  found_commit: text,
  earlier_ends: EarlierEndsSchema,
  attempts: v.array(AttemptSchema),
  /** The agent that has it now, if any has. */
  agent: text,
  /** How many attempts lay behind the job when a person last asked for another go, and what they added. */
  reopened: v.optional(v.looseObject({ after: v.number(), instructions: text })),
  /** The ids of the run's `steering` that its agent has had. */
  heard: texts,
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

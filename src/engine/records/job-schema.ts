import * as v from "valibot";
import { AttemptSchema, FailureSchema, SessionSchema } from "./attempt.ts";
import { EarlierEndsSchema } from "./earlier-ends.ts";
import { CodeSchema, PlaceSchema } from "./place.ts";
import { CommandsSchema, ResultSchema } from "./result.ts";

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

const ACTIONS = [
  "ask",
  "implement",
  "review",
  "run",
  "combine",
  "commit",
  "check",
  "merge",
  "land",
  "publish",
  "merge-pull",
  "clear",
  "shelve",
  "release",
  "deliver",
  "survey",
  "comment",
  "route",
] as const;

/** Parts that are too large or too late for a flow to write out are filled in when the attempt starts. */
const PromptSchema = v.array(
  v.union([
    v.string(),
    v.object({ diff: v.object({ base: v.string(), head: v.string() }) }),
    v.object({ result: v.string() }),
    /** Our own standing words, which say nothing of what the job is about. */
    v.object({ guidance: v.string() }),
  ]),
);

/** A branch on its way to its target, with what the gate asks of it. */
const LandingSchema = v.looseObject({
  target: v.string(),
  branch: v.string(),
  head: v.string(),
  message: v.string(),
  /** The message is from the project's own template, and is used as it stands. */
  templated: v.optional(v.boolean()),
  checks: v.array(v.string()),
  reviewers: v.array(v.string()),
  check_changes: v.array(v.string()),
  squash: v.optional(v.boolean()),
  /** A driver will resolve any conflict, so it takes turns with others who resolve the same files. */
  resolves: v.optional(v.boolean()),
  merged: v.optional(v.looseObject({ onto: v.string(), commit: v.string() })),
  /** What the merge is checked with, if not with what the run began with. */
  commands: v.optional(CommandsSchema),
  /** The same for the branch, once it has taken in the work that changed them. */
  branch_commands: v.optional(CommandsSchema),
  /** The merge failed a check, so it only waits to learn whether the fault is its own. */
  red: v.optional(v.boolean()),
});

const specEntries = {
  name: v.string(),
  action: v.picklist(ACTIONS),
  title: text,
  type: text,
  /** 1 is the most urgent. */
  priority: count,
  /** Left to the board's workers, not to the run's runner. */
  board: v.optional(v.boolean()),
  /** It was given no agent, so `agent` is that of the worker which has it. */
  any_agent: v.optional(v.boolean()),
  /** A record of work that is done outside Deskmoot. Nothing runs it, and no gate counts it. */
  outside: v.optional(v.boolean()),
  /** What the outside coordinator says of it. Nothing checks this. */
  reported: v.optional(v.looseObject({ pr: count, head_sha: text, branch: text, model: text })),
  /** Waits for a person's word before it starts. */
  approve: v.optional(v.boolean()),
  /** The decisions by which an agent fails its job. With `code` or `board`, `blocked` and `failed` by default. */
  fail_on: texts,
  /** A review whose verdict counts only with the reconciliation fields. */
  reconciles: v.optional(v.boolean()),
  /** The review to route: its task, who may do it, and the names of the files that it is about. */
  routes: v.optional(
    v.object({ task: v.string(), candidates: texts, plan_artifacts: texts, changed_files: texts }),
  ),
  /** Its result may hold delegations. */
  delegates: v.optional(v.boolean()),
  parent: text,
  /** In a delegation tree: a child or a continuation is one deeper than its parent. */
  depth: count,
  /** The id of the delegation that it works on. */
  delegation: text,
  /** Why its parent's agent is called again. */
  continuation: v.optional(v.picklist(["continue", "correct", "replan", "answer", "finalize"])),
  seat: text,
  agent: text,
  /** Who takes over, in order, when `agent` is at its usage limit. */
  fallbacks: texts,
  /** The agent that it was meant for, if another took over before the first attempt. */
  meant_for: text,
  /** Time spent waiting for a slot or for a usage limit to reset. */
  waited_ms: count,
  /** Its agent is a plain program in a pipe, which has no use for a repository's instructions. */
  filter: v.optional(v.boolean()),
  /** Without it, `implement` edits and the other actions read. On a commit, `edit` gets a throwaway worktree. */
  autonomy: v.optional(v.picklist(["read", "edit", "full"])),
  /** These three override the agent's own. */
  model: text,
  effort: text,
  template: text,
  /** A worker made for this job alone, from the portfolio entry that `agent` names. */
  ephemeral: v.optional(v.boolean()),
  allow: texts,
  command: text,
  /** Takes the place of the run's `setup` for this check. */
  setup: texts,
  /** Makes a check a trial of these commands, which fails only if this machine cannot run them. */
  trial: texts,
  variables: v.optional(v.record(v.string(), v.string())),
  place: v.optional(PlaceSchema),
  code: v.optional(CodeSchema),
  landing: v.optional(LandingSchema),
  timeout: text,
  /** Further attempts after a failure that waiting would not mend. */
  retry: count,
  notices: texts,
  prompt: v.optional(PromptSchema),
  /** A session that knows the work already, and the shorter prompt that is enough there. */
  followup: v.optional(v.looseObject({ session: SessionSchema, prompt: PromptSchema })),
};

export const JobSchema = v.looseObject({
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
  earlier_ends: EarlierEndsSchema,
  attempts: v.array(AttemptSchema),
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
  result: v.optional(ResultSchema),
  ...specEntries,
});

export type Job = v.InferOutput<typeof JobSchema>;
export type JobState = Job["state"];
/** What a flow asks for. The job's id is its run's id and `key`, so asking twice makes one job. */
export type JobSpec = v.InferOutput<v.ObjectSchema<typeof specEntries, undefined>> & {
  key: string;
  needs?: string[];
};
export type Landing = v.InferOutput<typeof LandingSchema>;
export type Prompt = v.InferOutput<typeof PromptSchema>;

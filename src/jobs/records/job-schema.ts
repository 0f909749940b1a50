import * as v from "valibot";
import { DelegationSchema } from "../../agents/delegation.ts";
import { ReconciledSchema } from "../../desk/gate/reconciliation.ts";
import { RoutingSchema } from "../../desk/gate/reviews.ts";
import { EarlierEndsSchema } from "./earlier-ends.ts";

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
  /** The project's checks, so that a change to them is noticed. */
  checks: v.array(v.string()),
  has_work: v.optional(v.boolean()),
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
const CodeSchema = v.looseObject({
  /** The commit to work on if none of those has one. */
  start: text,
  write: v.optional(v.omit(BranchPlaceSchema, ["kind", "start"])),
  /** Branches to delete once the written one holds all that they do. */
  prune: texts,
  /** Report the files that several of those jobs changed. */
  overlaps: v.optional(v.boolean()),
});

const UsageSchema = v.looseObject({ input_tokens: count, output_tokens: count, cost_usd: count });

export const SessionSchema = v.looseObject({
  agent: v.string(),
  id: v.string(),
  /** What the runtime last reported for the whole session, where it counts that way. */
  totals: v.optional(UsageSchema),
});

export const FailureSchema = v.looseObject({
  kind: v.string(),
  message: v.string(),
  hint: text,
  retry_after_ms: count,
});

export const AttemptSchema = v.looseObject({
  agent: text,
  /** The portfolio entry behind a registered agent, which outlasts the registration. */
  portfolio: text,
  /** The worker of a fleet that made it. */
  worker: text,
  started_at: v.string(),
  ended_at: text,
  session: v.optional(SessionSchema),
  usage: v.optional(UsageSchema),
  failure: v.optional(FailureSchema),
});

const ChangedFileSchema = v.looseObject({
  path: v.string(),
  status: v.picklist(["added", "modified", "deleted"]),
  added: v.number(),
  removed: v.number(),
});

/** A branch as a writer left it. */
export const DeliverySchema = v.looseObject({
  commit: v.string(),
  tree: v.string(),
  base: v.string(),
  files: v.array(ChangedFileSchema),
  check_changes: v.array(v.string()),
  /** Why loose work could not be committed, in the words of the hook that refused it. */
  refusal: text,
});

/** A branch on its way to its target, with what the gate asks of it. */
const LandingSchema = v.looseObject({
  target: v.string(),
  branch: v.string(),
  head: v.string(),
  message: v.string(),
  checks: v.array(v.string()),
  reviewers: v.array(v.string()),
  check_changes: v.array(v.string()),
  squash: v.optional(v.boolean()),
  merged: v.optional(v.looseObject({ onto: v.string(), commit: v.string() })),
  /** The merge failed a check, so it only waits to learn whether the fault is its own. */
  red: v.optional(v.boolean()),
});

export const ResultSchema = v.looseObject({
  answer: text,
  /** Set if `answer` is only the end of the output. `wholeAnswer` gives all of it. */
  whole_bytes: count,
  decision: text,
  summary: text,
  findings: v.optional(v.array(v.unknown())),
  reconciled: v.optional(ReconciledSchema),
  /** The prompts of `human_questions`, then `needs`. */
  questions: texts,
  human_questions: v.optional(v.array(v.looseObject({ id: v.string(), prompt: v.string(), choices: texts }))),
  needs: texts,
  changes_made: texts,
  tests_run: texts,
  /** Text for the delegations that name `artifacts`. */
  artifact_body: text,
  learnings: v.optional(v.array(v.looseObject({ key: v.string(), content: v.string(), scope: text }))),
  /** A valid set, never empty. Only a job that `delegates` has one. */
  delegations: v.optional(v.array(DelegationSchema)),
  /** How many delegations were dropped because the job may not delegate. */
  ignored_delegations: count,
  denials: texts,
  delivery: v.optional(DeliverySchema),
  /** How far a review must look, and who is to do it. */
  routed: v.optional(v.object({ routing: RoutingSchema, agent: v.string() })),
  // Commands
  exit_status: count,
  problem: v.optional(v.picklist(["setup", "timeout", "flooded"])),
  output: text,
  log: text,
  // Landing
  commit: text,
  tree: text,
  onto: text,
  conflicts: texts,
  /** What keeps a pull request from being merged. */
  obstacle: v.optional(v.object({ code: v.string(), message: v.string(), hint: v.string() })),
  overlaps: v.optional(v.array(v.looseObject({ path: v.string(), jobs: v.array(v.string()) }))),
  landing: v.optional(v.picklist(["moved", "stale", "blocked", "returned"])),
});

const specEntries = {
  name: v.string(),
  action: v.picklist(ACTIONS),
  title: text,
  type: text,
  /** 1 is the most urgent. */
  priority: count,
  /** Left to the board's workers, not to the root's runner. */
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
/** What a flow asks for. The job's id is its root's id and `key`, so asking twice makes one job. */
export type JobSpec = v.InferOutput<v.ObjectSchema<typeof specEntries, undefined>> & {
  key: string;
  needs?: string[];
};
export type Attempt = v.InferOutput<typeof AttemptSchema>;
export type BranchPlace = Extract<Place, { kind: "branch" }>;
export type Delivery = v.InferOutput<typeof DeliverySchema>;
export type Failure = v.InferOutput<typeof FailureSchema>;
export type JobResult = v.InferOutput<typeof ResultSchema>;
export type Landing = v.InferOutput<typeof LandingSchema>;
export type Place = v.InferOutput<typeof PlaceSchema>;
export type Prompt = v.InferOutput<typeof PromptSchema>;
export type Session = v.InferOutput<typeof SessionSchema>;
export type Usage = v.InferOutput<typeof UsageSchema>;

import * as v from "valibot";
import { oneOf } from "../../base/schema.ts";
import { DurationSchema } from "../../base/time.ts";
import { PolicySchema } from "../projects/project.ts";
import { EvidenceSchema } from "./evidence.ts";

const text = v.string();
const optionalText = v.optional(text);

/** What `task prove --run` saw. It ran in the assignee's worktree, so the gate does not count it. */
const ProofRunSchema = v.looseObject({ command: text, commit: text, exit_status: v.number(), log: text });

export const CriterionSchema = v.looseObject({ text, proof: optionalText, run: v.optional(ProofRunSchema) });

export const STATUSES = ["todo", "in_progress", "review", "done", "superseded", "rejected"] as const;

const TransferSchema = v.looseObject({
  from: text,
  to: text,
  reason: text,
  authorization: optionalText,
  exact_head: v.looseObject({ branch: text, commit: text }),
  lineage_ref: v.optional(v.looseObject({ ref: text, commit: text, reason: optionalText })),
  effective_at: text,
});

const DispatchSchema = v.looseObject({
  thread: text,
  message: text,
  priority: text,
  mutation_boundary: text,
  assignee: text,
  status: v.literal("dispatched"),
  /** Set from the assignment until its message is stored. */
  unsent: v.optional(v.literal(true)),
  acknowledgement: v.optional(v.looseObject({ dispatch: text, by: text, acknowledged_at: text })),
  start: v.optional(v.looseObject({ by: text, transitioned_at: text })),
  alerts: v.optional(v.record(text, v.looseObject({ key: text, message: text, observed_at: text }))),
});

/** The options of the task's last run, which later runs start from. */
export const TaskRunSchema = v.looseObject({
  root: text,
  target: text,
  /** The branch of `governed_base` when `target` was chosen. */
  governed_branch: optionalText,
  agent: optionalText,
  timeout: v.optional(DurationSchema),
  autonomy: v.optional(v.literal("full")),
  /** `--merge`: the work lands once it has passed. */
  merge: v.optional(v.boolean()),
  /** `--plan`: no driver starts until a plan is approved. */
  awaits_plan: v.optional(v.boolean()),
  /** Its coordinator sees to the review, so a pull request of this task starts none. */
  skip_native_review_fanout: v.optional(v.boolean()),
  ...PolicySchema.entries,
});

/** How the tree of a check was made ready. */
const PreparationSchema = v.object({ setup: v.array(text), copy: v.array(text), folder: optionalText });

/** A check that Deskmoot itself ran. */
const CheckSchema = v.looseObject({
  command: text,
  commit: text,
  exit_status: v.number(),
  log: text,
  job: text,
  preparation: v.optional(PreparationSchema),
});

/** The task's one pull request. */
const PullRequestSchema = v.looseObject({
  /** As owner/name. */
  repository: text,
  number: v.number(),
  url: text,
  remote: text,
  branch: text,
  base: text,
  /** The commit that Deskmoot last pushed, which had passed its checks and reviews. Empty if it pushed none. */
  head: text,
  pushed_at: optionalText,
  state: v.picklist(["open", "closed", "merged"]),
  /** The label whose journal follows it. */
  workflow: optionalText,
});

export const LandedSchema = v.looseObject({
  target: text,
  /** The target's commit that took the work in. */
  commit: text,
  at: text,
  /** The task's own change, if it was merged by hand: `commit` may then hold more than that, or less. */
  change: v.optional(v.object({ base: text, commit: text })),
});

/** A landing that was taken back. */
const RevertSchema = v.looseObject({
  landed: LandedSchema,
  /** The target's commit that took the work out again. */
  commit: text,
  at: text,
  by: text,
  reason: optionalText,
  /** The run that did it. */
  run: text,
  /** The task's own last run at the time. The one after that tells the driver. */
  after: optionalText,
});

/** What `run --plan` had an agent write. Once a person has approved it, driver and reviewer go by it. */
export const TaskPlanSchema = v.looseObject({
  text,
  assumptions: v.array(text),
  questions: v.array(text),
  agent: text,
  approved: v.boolean(),
});

export const MOST_ATTACHMENTS = 10;
export const LARGEST_ATTACHMENT_MB = 5;

/** A file that a person gave with the request. `path` is relative to the Desk. */
export const AttachmentSchema = v.looseObject({ name: text, path: text, media_type: text });

export const StoredTaskSchema = v.looseObject({
  schema: v.optional(v.literal("atdd-workflow/task/v1")),
  title: text,
  status: oneOf(STATUSES),
  coordinator: text,
  assignee: optionalText,
  body: optionalText,
  source: optionalText,
  /** Some of its text came from a file that Git ignores, so Jev is told nothing of it. */
  withheld: v.optional(v.boolean()),
  /** The GitHub issue that it was made from. */
  issue: v.optional(v.looseObject({ number: v.number(), url: text, title: text })),
  depends_on: v.optional(v.array(text)),
  done_when: v.array(CriterionSchema),
  plan: v.optional(TaskPlanSchema),
  attachments: v.optional(v.array(AttachmentSchema)),
  blocker: optionalText,
  governed_base: v.optional(v.looseObject({ coordinator: text, branch: text, commit: text })),
  coordinator_transfers: v.optional(v.array(TransferSchema)),
  immediate_dispatch: v.optional(DispatchSchema),
  run: v.optional(TaskRunSchema),
  checks: v.optional(v.array(CheckSchema)),
  evidence: v.optional(EvidenceSchema),
  accepted: v.optional(v.looseObject({ by: text, reason: text, commit: text, at: text })),
  pull_request: v.optional(PullRequestSchema),
  /** The landing that stands. Earlier ones are in `reverts`, oldest first, and `landingsOf` gives all. */
  landed: v.optional(LandedSchema),
  reverts: v.optional(v.array(RevertSchema)),
  discarded: v.optional(v.looseObject({ at: text })),
});

export type StoredTask = v.InferOutput<typeof StoredTaskSchema>;
export type Criterion = v.InferOutput<typeof CriterionSchema>;
export type ProofRun = v.InferOutput<typeof ProofRunSchema>;
export type Dispatch = v.InferOutput<typeof DispatchSchema>;
export type TaskRun = v.InferOutput<typeof TaskRunSchema>;
export type CheckRecord = v.InferOutput<typeof CheckSchema>;
export type TaskPullRequest = v.InferOutput<typeof PullRequestSchema>;
export type Preparation = v.InferOutput<typeof PreparationSchema>;
export type TaskPlan = v.InferOutput<typeof TaskPlanSchema>;
export type Landed = v.InferOutput<typeof LandedSchema>;
export type Revert = v.InferOutput<typeof RevertSchema>;

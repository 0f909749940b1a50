import * as v from "valibot";
import { DelegationSchema } from "../../agents/delegation.ts";
import { LeakSchema } from "../../desk/gate/gate.ts";
import { ReconciledSchema, RoutingSchema } from "../../desk/tasks/reviews.ts";

const text = v.optional(v.string());
const texts = v.optional(v.array(v.string()));
const count = v.optional(v.number());

const ChangedFileSchema = v.looseObject({
  path: v.string(),
  status: v.picklist(["added", "modified", "deleted"]),
  added: v.number(),
  removed: v.number(),
});

const LeftOutSchema = v.object({ paths: v.array(v.string()), copy: v.string() });

export const CommandsSchema = v.object({ checks: v.array(v.string()), setup: v.array(v.string()) });

/** A branch as a writer left it. */
export const DeliverySchema = v.looseObject({
  commit: v.string(),
  tree: v.string(),
  base: v.string(),
  files: v.array(ChangedFileSchema),
  check_changes: v.array(v.string()),
  /** The secrets in any of its commits. */
  secrets: v.optional(v.array(LeakSchema)),
  /** The very large files that its commits add. */
  large_files: v.optional(v.array(v.object({ path: v.string(), bytes: v.number() }))),
  /** Why loose work could not be committed, in the words of the hook that refused it. */
  refusal: text,
  /** Set if the hook objects only to the commit's message, and to every one that Deskmoot could think of. */
  refused: v.optional(v.literal("message")),
  /** Files that an agent wrote and that no commit holds, as Git ignores them, and the folder with their copies. */
  left_out: v.optional(LeftOutSchema),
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
  /** What a removed worktree held that no commit does. */
  left_out: v.optional(LeftOutSchema),
  /** How far a review must look, and who is to do it. */
  routed: v.optional(v.object({ routing: RoutingSchema, agent: v.string() })),
  // Commands
  exit_status: count,
  /** How the only check of a trial exited. */
  check_status: count,
  problem: v.optional(v.picklist(["setup", "timeout", "flooded"])),
  /** What the sandbox kept from a command that failed, and the setting that grants it. */
  withheld: text,
  output: text,
  log: text,
  // Landing
  commit: text,
  tree: text,
  onto: text,
  conflicts: texts,
  /** Set if work that landed during the run has changed the evident setup or checks. */
  commands: v.optional(CommandsSchema),
  /** What keeps a pull request from being merged, or a trial's commands from running. */
  obstacle: v.optional(v.object({ code: v.string(), message: v.string(), hint: v.string() })),
  overlaps: v.optional(v.array(v.looseObject({ path: v.string(), jobs: v.array(v.string()) }))),
  landing: v.optional(v.picklist(["moved", "stale", "blocked", "returned"])),
});
export type Commands = v.InferOutput<typeof CommandsSchema>;
export type Delivery = v.InferOutput<typeof DeliverySchema>;
export type LeftOut = v.InferOutput<typeof LeftOutSchema>;
export type JobResult = v.InferOutput<typeof ResultSchema>;

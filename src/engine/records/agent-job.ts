import * as v from "valibot";
import { DelegationSchema } from "../../agents/delegation.ts";
import { ReconciledSchema } from "../../desk/tasks/reviews.ts";
import { AttachmentSchema } from "../../desk/tasks/schema.ts";
import { SessionSchema } from "./result.ts";

const text = v.optional(v.string());
const texts = v.optional(v.array(v.string()));
const count = v.optional(v.number());
const flag = v.optional(v.boolean());

/** The actions that run an agent. They share their fields and their code, and differ only in this. */
const AGENT_TRAITS = {
  ask: { verb: "answer", writes: false, judges: false },
  implement: { verb: "implement", writes: true, judges: false },
  review: { verb: "review", writes: false, judges: true },
} as const;

export type AgentActionName = keyof typeof AGENT_TRAITS;

export function isAgentAction(action: string): action is AgentActionName {
  return Object.hasOwn(AGENT_TRAITS, action);
}

export function isAgentJob<J extends { action: string }>(
  job: J,
): job is Extract<J, { action: AgentActionName }> {
  return isAgentAction(job.action);
}

/** The agent is there to change code. */
export function isWriting(action: string): boolean {
  return isAgentAction(action) && AGENT_TRAITS[action].writes;
}

/** The agent owes a verdict. */
export function isJudging(action: string): boolean {
  return isAgentAction(action) && AGENT_TRAITS[action].judges;
}

/** The agent owes only an answer. */
export function isAsking(action: string): boolean {
  return isAgentAction(action) && !isWriting(action) && !isJudging(action);
}

/** Completes "claude could not …". */
export function verbOf(action: AgentActionName): string {
  return AGENT_TRAITS[action].verb;
}

/** Parts that are too large or too late for a flow to write out are filled in when the attempt starts. */
export const PromptSchema = v.array(
  v.union([
    v.string(),
    v.object({ diff: v.object({ base: v.string(), head: v.string() }) }),
    v.object({ result: v.string() }),
    /** Our own standing words, which say nothing of what the job is about. */
    v.object({ guidance: v.string() }),
  ]),
);

export type Prompt = v.InferOutput<typeof PromptSchema>;

export type Attachment = v.InferOutput<typeof AttachmentSchema>;

export const AgentSpecSchema = v.object({
  /** Absent on the board, until a worker claims the job. */
  agent: text,
  /** It was given no agent, so `agent` is that of the worker which has it. */
  any_agent: flag,
  /** Who takes over, in order, when `agent` is at its usage limit. */
  fallbacks: texts,
  /** The agent that it was meant for, if another took over before the first attempt. */
  meant_for: text,
  /** A worker made for this job alone, from the portfolio entry that `agent` names. */
  ephemeral: flag,
  /** Its agent is a plain program in a pipe, which has no use for a repository's instructions. */
  filter: flag,
  /** Without it, `implement` edits and the other actions read. On a commit, `edit` gets a throwaway worktree. */
  autonomy: v.optional(v.picklist(["read", "edit", "full"])),
  /** These three override the agent's own. */
  model: text,
  effort: text,
  template: text,
  allow: texts,
  attachments: v.optional(v.array(AttachmentSchema)),
  /** It hears its run's `steering`, as every `implement` job does. */
  steerable: flag,
  /** The ids of the `steering` that its prompt holds from the start. */
  briefed: texts,
  /** Further attempts after a failure that waiting would not mend. */
  retry: count,
  /** The decisions by which an agent fails its job. With `code` or `board`, `blocked` and `failed` by default. */
  fail_on: texts,
  /** A review whose verdict counts only with the reconciliation fields. */
  reconciles: flag,
  /** Its result may hold delegations. */
  delegates: flag,
  /** In a delegation tree: a child or a continuation is one deeper than its parent. */
  depth: count,
  /** The id of the delegation that it works on. */
  delegation: text,
  /** Why its parent's agent is called again. */
  continuation: v.optional(v.picklist(["continue", "correct", "replan", "answer", "finalize"])),
  /** What the coordinator of an outside job says of it. Nothing checks this. */
  reported: v.optional(v.looseObject({ pr: count, head_sha: text, branch: text, model: text })),
  /** A session that knows the work already, and the shorter prompt that is enough there. */
  followup: v.optional(v.looseObject({ session: SessionSchema, prompt: PromptSchema })),
});

/** What an agent said beyond its answer. One that answers in plain text gives none of it. */
export const AgentJobResultSchema = v.object({
  decision: text,
  findings: v.optional(v.array(v.unknown())),
  reconciled: v.optional(ReconciledSchema),
  /** The prompts of `human_questions` with their choices, then `needs`. */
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
});

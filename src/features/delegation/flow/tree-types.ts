import type { Delegation } from "../../../agents/delegation.ts";
import type { Step } from "../../../engine/flow.ts";
import type { Prompt } from "../../../engine/records/agent-job.ts";
import type { AgentJob, AgentJobResult, AgentSpec, Job } from "../../../engine/records/job-schema.ts";
import type { Delivery } from "../../../engine/records/result.ts";
import type { TreeOptions } from "./options.ts";
import type { Leg } from "./preflight.ts";

export interface TreePlan extends TreeOptions {
  /**
   * The first job. The tree adds its place, its `code` if it implements, and, if it `delegates`, the
   * instructions for that. Its continuations get the same agent and prompt.
   */
  first: AgentSpec;
  shaping?: Recipe;
  /** The first job is there for an answer. It may delegate, but is not told how. */
  untold?: boolean;
}

export interface TreeCode {
  commit: string;
  /** The branch that holds `commit`, as it was measured against the target. */
  delivery: Delivery;
  /** The project's checks on that commit, up to the first red one. None if the tree is blocked or failed. */
  checks: Job<"check">[];
  /** The verify legs whose word stands: those of the last set that had any. */
  verifies: AgentJob[];
  /** The agents that wrote any of it. */
  writers: string[];
  /** Every branch that the tree made. */
  branches: string[];
}

export interface TreeOutcome {
  /** `finalized`: a bound or a person cut it short. `failed`: a coordinator's own job failed. */
  state: "done" | "blocked" | "finalized" | "failed";
  /** The coordinator's last job. */
  last: AgentJob;
  /** The result of `last`, or the recipe's verdict. */
  result?: AgentJobResult;
  code?: TreeCode;
  /** Every review leg that gave a verdict. */
  reviews: AgentJob[];
  /** What stands against success whatever `last` says: a red check or a failed verify. */
  objection?: string;
  reason?: string;
}

/** No steps means "wait for the jobs under way". */
export type TreeProgress = { steps: Step[] } | { outcome: TreeOutcome };

/** A job and its continuations, as far as the walk has followed them. */
export interface Chain {
  /** The first job, with no place yet and only its own request as the prompt. */
  first: AgentSpec;
  isTop: boolean;
  last?: AgentJob;
  /** The commit that its next job or set starts from. */
  commit?: string;
  /** The job that holds all the code written in it so far. */
  codeJob?: Job;
  /** Code of the latest set that is not yet merged into `codeJob`. */
  unmerged: Job[];
  /** Every set that it asked for, whether or not it ran. */
  asked: Delegation[][];
  /** The sets that ran. */
  generations: LegRun[][];
  /** The verify legs whose word stands. */
  verifies: AgentJob[];
  /** Something was produced after those were judged. */
  reworked: boolean;
  replans: number;
}

export type ChainState =
  { state: "open" | "done" } | { state: "blocked" | "finalized" | "failed"; reason: string };

export type FollowedChain = Chain & ChainState;

export interface LegRun {
  leg: Leg;
  /** `unrun`: something that it needs has failed. */
  state: "open" | "succeeded" | "failed" | "unrun";
  /** Its last job. Legs with one fingerprint have the same. */
  last?: AgentJob;
  reason?: string;
  /** The jobs that hold its code and that of all that it needs. */
  code: Job[];
  /** The verdicts that stand in its own subtree. */
  verifies: AgentJob[];
  /** A person has said to go on in spite of its failure, with these words or none. */
  waiver?: string;
}

/** The one job that follows a coordinator's result. */
export interface Continuation {
  kind: NonNullable<AgentJob["continuation"]>;
  additions: Prompt;
}

export interface RecipeContext {
  options: TreeOptions;
  /** The job whose result is being shaped. */
  coordinator: AgentJob;
  /** How many sets have run before this one. */
  generation: number;
  /** The legs of those sets. */
  earlier: Delegation[];
}

/** What the engine enforces of a way to delegate. Each function is pure. A leg's job is named by its id. */
export interface Recipe {
  /** The set to run. Until a set has run it is asked even if the coordinator delegated nothing. */
  shape(set: Delegation[], context: RecipeContext): Delegation[];
  /** Told to the continuation, before the legs' own answers. */
  digest?(legs: AgentJob[]): string;
  /** The engine's last word, from the last set's legs. */
  verdict?(legs: AgentJob[], continuation: AgentJob): AgentJobResult;
}

import type { Step } from "../../engine/flow.ts";
import type { AgentJob, AgentJobResult, AgentSpec, Job } from "../../engine/records/job-schema.ts";
import type { Delivery } from "../../engine/records/result.ts";
import type { TreeOptions } from "./options.ts";
import type { Recipe } from "./recipe.ts";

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
export type Growth = { steps: Step[] } | { outcome: TreeOutcome };

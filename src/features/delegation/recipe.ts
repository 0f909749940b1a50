import type { Delegation } from "../../agents/delegation.ts";
import type { AgentJob, AgentJobResult } from "../../engine/records/job-schema.ts";
import type { TreeOptions } from "./options.ts";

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

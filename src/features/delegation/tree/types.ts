import type { Delegation } from "../../../agents/delegation.ts";
import type { Prompt } from "../../../engine/records/agent-job.ts";
import type { AgentJob, AgentSpec, Job } from "../../../engine/records/job-schema.ts";
import type { Leg } from "../preflight.ts";

/** A job and its continuations, as far as the walk has followed them. */
export interface Chain {
  /** The first job, with no place yet and only its own request as the prompt. */
  first: AgentSpec;
  isTop: boolean;
  last?: AgentJob;
  /** The commit that its next job or set starts from. */
  commit?: string;
  /** The job that holds all the code written in it so far. */
  carrier?: Job;
  /** Code of the latest set that is not yet merged into `carrier`. */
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
export interface Sequel {
  kind: NonNullable<AgentJob["continuation"]>;
  news: Prompt;
}

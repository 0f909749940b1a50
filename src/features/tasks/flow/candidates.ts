import * as v from "valibot";
import { readOptions } from "../../../engine/flow.ts";
import type { JobRow } from "../../../engine/records/job.ts";
import { BranchPlaceSchema, jobsOf } from "../../../engine/records/job-schema.ts";
import type { Run } from "../../../engine/records/run.ts";

export const MOST_CANDIDATES = 8;

const CandidateSchema = v.object({ number: v.number(), agent: v.string(), place: BranchPlaceSchema });

/** What a task's run has among its options if several candidates work on it, or a person picks one of them. */
const ContestOptionsSchema = v.object({
  candidates: v.optional(v.array(CandidateSchema)),
  pick: v.optional(
    v.object({
      /** The run in which the candidates worked. */
      run: v.string(),
      number: v.number(),
      /** The candidate whose work the task's branch holds until now. */
      replaces: v.optional(v.number()),
    }),
  ),
});

export type Candidate = v.InferOutput<typeof CandidateSchema>;
export type ContestOptions = v.InferOutput<typeof ContestOptionsSchema>;

export function contestOptionsOf(run: Run): ContestOptions {
  return readOptions(run, ContestOptionsSchema);
}

/** The number of the candidate whose work these jobs have put on the task's branch. */
export function chosenIn(jobs: JobRow[]): number | undefined {
  return jobsOf("adopt", jobs).find(({ state }) => state === "done")?.chosen;
}

/** The jobs that made the task's branch: of the candidates' jobs, only those of the chosen one. */
export function withoutLosers<J extends JobRow>(jobs: J[]): J[] {
  const chosen = chosenIn(jobs);
  return jobs.filter(({ candidate }) => candidate === undefined || candidate === chosen);
}

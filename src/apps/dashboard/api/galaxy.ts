import { cut } from "../../../base/wording.ts";
import { listJobs } from "../../../engine/records/job.ts";
import { listRuns, type RunRow } from "../../../engine/records/run.ts";
import { isSetback } from "../../../engine/verdict.ts";
import { type JobStanding, jobOutcomeOf, toListedJob } from "../../../features/history/rows.ts";
import { defineQuery } from "./query.ts";

const MOST_JOBS = 20_000;
const LONGEST_TEXT = 100;
const LONGEST_ERROR = 1000;

export interface Star {
  id: string;
  name: string;
  /** A `setback` is done, but its answer was no: a red check, or a review that asks for changes. */
  state: JobStanding | "setback";
  agent?: string;
  project?: string;
  outcome?: string;
  /** Why it failed, at more length than `outcome`, for a search. */
  error?: string;
  ms?: number;
}

export interface Hub {
  kind: "workflow" | "run" | "board";
  /** The label, or the run's id. */
  id: string;
  name: string;
  /** Oldest first. */
  jobs: Star[];
}

/** The newest jobs, each with its workflow or, where it has no label, with its run or the board. */
export const hubs = defineQuery({
  run(_input, { desk, actions }) {
    const jobs = listJobs(desk).rows;
    const runs = new Map(listRuns(desk).rows.map((run) => [run.id, run]));
    const byKey = new Map<string, Hub>();

    for (const row of jobs.slice(-MOST_JOBS)) {
      const run = runs.get(row.root);
      const home = homeOf(row, run);
      const key = `${home.kind}:${home.id}`;
      const hub = byKey.get(key) ?? { ...home, jobs: [] };
      byKey.set(key, hub);

      const job = toListedJob(desk, actions, row, run);
      hub.jobs.push({
        id: job.id,
        name: cut(job.title ?? job.name, LONGEST_TEXT),
        state: isSetback(job.verdict) ? "setback" : job.standing,
        agent: row.agent,
        project: row.project,
        outcome: cut(jobOutcomeOf(job) ?? "", LONGEST_TEXT) || undefined,
        error: row.failure && cut(row.failure.message, LONGEST_ERROR),
        ms: job.duration_ms ?? undefined,
      });
    }
    return { hubs: [...byKey.values()], left_out: Math.max(0, jobs.length - MOST_JOBS) };
  },
});

function homeOf(job: { workflow?: string; root: string }, run: RunRow | undefined): Omit<Hub, "jobs"> {
  if (job.workflow) return { kind: "workflow", id: job.workflow, name: job.workflow };
  if (run?.board) return { kind: "board", id: "board", name: "Board" };
  return { kind: "run", id: job.root, name: cut(run?.title ?? job.root, LONGEST_TEXT) };
}

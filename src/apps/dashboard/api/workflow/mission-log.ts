import { groupBy } from "../../../../base/collections.ts";
import { requireLabel } from "../../../../desk/journal/entries.ts";
import type { Note } from "../../../../desk/journal/note.ts";
import type { Actions } from "../../../../engine/action.ts";
import type { JobRow } from "../../../../engine/records/job.ts";
import type { RunRow } from "../../../../engine/records/run.ts";
import { inTreeOrder } from "../../../../engine/records/subtrees.ts";
import { timeAtWork, totalUsage, type UsageTotal } from "../../../../engine/records/usage.ts";
import { timedJob, timeOfRun } from "../../../../features/history/rows.ts";
import { type PresentRun, presentRun } from "../../../../features/status/present-run.ts";
import { type LabelOverview, overviewOf } from "../../../../features/workflows/labels/overview.ts";
import { readLabels, unknownLabel } from "../../../../features/workflows/labels/records.ts";
import type { Listing } from "../../../../store/listing.ts";
import type { Store } from "../../../../store/store.ts";
import { type JobSummary, summarize } from "../job/summary.ts";
import type { Scope } from "../query.ts";
import { type Stages, stagesOf } from "./stages.ts";

export type JournalEntry = Pick<Note, "id" | "author" | "body" | "created_at" | "status"> & {
  remembered: boolean;
};

export interface MissionLog extends LabelOverview {
  duration_ms: number;
  plan: Stages | null;
  run_count: number;
  /** Runs and notes are newest first. */
  runs: RunTree[];
  notes: JournalEntry[];
  faults: Listing<unknown>["faults"];
}

/** How much of each list to give. Without a bound, all of it. */
interface Extent {
  runs?: number;
  jobsPerRun?: number;
  notes?: number;
}

export async function missionLog(label: string, scope: Scope, extent: Extent = {}): Promise<MissionLog> {
  const { desk, actions, context } = scope;
  const { rows, faults } = readLabels(desk, requireLabel(label));
  const [records] = rows;
  if (!records) throw unknownLabel(label);

  const runs = records.runs.toReversed().slice(0, extent.runs);
  const jobsByRun = groupBy(records.jobs, (job) => job.root);
  const runsById = new Map(records.runs.map((run) => [run.id, run]));

  return {
    ...(await overviewOf(desk, context.registry, actions, records)),
    duration_ms: timeAtWork(records.jobs.map((job) => timedJob(desk, job, runsById.get(job.root)))),
    plan: stagesOf(records, scope),
    run_count: records.runs.length,
    runs: await Promise.all(
      runs.map((run) => runTree(scope, run, jobsByRun.get(run.id) ?? [], extent.jobsPerRun ?? Infinity)),
    ),
    notes: records.notes.toReversed().slice(0, extent.notes).map(journalEntry),
    faults,
  };
}

function journalEntry({ id, author, body, created_at, status, remember }: Note): JournalEntry {
  return { id, author, body, created_at, status, remembered: remember !== undefined };
}

export interface TreeJob extends JobSummary {
  name: string;
  depth: number;
  /** A later job has taken its place. */
  superseded: boolean;
}

export interface RunTree
  extends PresentRun,
    Pick<RunRow, "id" | "title" | "flow" | "project" | "task" | "created_at"> {
  reason: string | undefined;
  duration_ms: number;
  usage: UsageTotal;
  jobs: TreeJob[];
  /** How many jobs are left out. The totals count them. */
  omitted: number;
}

async function runTree(
  { desk, actions, context }: Scope,
  run: RunRow,
  jobs: JobRow[],
  mostJobs: number,
): Promise<RunTree> {
  const { id, title, flow, project, task, created_at, end } = run;
  const shown = inTreeOrder(jobs).slice(0, mostJobs);

  return {
    id,
    title,
    flow,
    project,
    task,
    created_at,
    ...(await presentRun(desk, run, context)),
    reason: end?.reason,
    duration_ms: timeOfRun(desk, run, jobs),
    usage: totalUsage(jobs),
    jobs: shown.map(({ job, depth }) => treeJob(desk, actions, run, job, depth)),
    omitted: jobs.length - shown.length,
  };
}

function treeJob(desk: Store, actions: Actions, run: RunRow, job: JobRow, depth: number): TreeJob {
  return {
    ...summarize(desk, actions, job, run),
    name: job.name,
    depth,
    superseded: Boolean(job.superseded),
  };
}

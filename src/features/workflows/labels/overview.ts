import { seededDescription } from "../../../desk/journal/description.ts";
import { handoffAfter, type LatestHandoff } from "../../../desk/journal/handoff.ts";
import {
  type DerivedState,
  derivedState,
  type LabelActivity,
  type LabelStatus,
  statusAfter,
} from "../../../desk/journal/note.ts";
import type { Actions } from "../../../engine/action.ts";
import type { JobRow } from "../../../engine/records/job.ts";
import type { RunRow } from "../../../engine/records/run.ts";
import { totalUsage, type UsageTotal } from "../../../engine/records/usage.ts";
import { loadActions, type Registry } from "../../../engine/registry.ts";
import { hasLiveProcess, type RunState, runState } from "../../../engine/runs/control.ts";
import type { Listing } from "../../../store/listing.ts";
import type { Store } from "../../../store/store.ts";
import { type JobGroup, jobGroupOf } from "../../history/rows.ts";
import { runStandingOf } from "../../history/run-standing.ts";
import { currentRuns, STAGES_FLOW, UNSTARTED } from "../flow/options.ts";
import type { WorkflowStatus } from "../status.ts";
import { type LabelRecords, readLabels } from "./records.ts";

const ATTENDED: (RunState | undefined)[] = ["running", "elsewhere", "queued", "outside"];

/** The first that holds for one of a label's runs is the label's. */
export const LABEL_OUTCOMES = [
  "running",
  "elsewhere",
  "paused",
  "interrupted",
  "failed",
  "changes_requested",
  "blocked",
  "shut",
  "returned",
  "queued",
  "outside",
  "passed",
  "landed",
  "approved",
  "done",
  "finished",
  "replaced",
  "discarded",
] as const;

export interface LabelOverview {
  label: string;
  description: string;
  /** How its work stands now. Null until something has run, and after a reset. */
  outcome: (typeof LABEL_OUTCOMES)[number] | null;
  /** How lately it has moved. `defined` is a workflow's file that has never been run. */
  state: DerivedState | "defined";
  status: LabelStatus | null;
  /** How its stages stand, as `workflow status` says. Null for a label without stages. */
  stages_state: WorkflowStatus["state"] | null;
  /** Relative to the Desk. */
  definition: string | null;
  projects: string[];
  /** Without the jobs that a reset or a changed plan has left behind. */
  job_counts: Partial<Record<JobGroup, number>>;
  note_count: number;
  usage: UsageTotal;
  handoff: LatestHandoff | null;
  last_activity: string | null;
}

/** Every label, the most recently active first. */
export async function listWorkflows(desk: Store, registry: Registry): Promise<Listing<LabelOverview>> {
  const { rows, faults } = readLabels(desk);
  const actions = await loadActions(registry);
  const overviews = await Promise.all(rows.map((records) => overviewOf(desk, registry, actions, records)));
  const time = ({ last_activity }: LabelOverview): number => (last_activity ? Date.parse(last_activity) : 0);
  return { rows: overviews.sort((a, b) => time(b) - time(a)), faults };
}

export async function overviewOf(
  desk: Store,
  registry: Registry,
  actions: Actions,
  records: LabelRecords,
): Promise<LabelOverview> {
  const { label, runs, jobs, notes, definition } = records;
  const activity = activityOf(desk, records, new Map(runs.map((run) => [run.id, runState(desk, run)])));
  const hasHistory = runs.length + jobs.length + notes.length > 0;

  return {
    label,
    description: descriptionOf(records),
    outcome: await outcomeOf(desk, registry, runs),
    state: definition && !hasHistory ? "defined" : derivedState(notes, activity, Date.now()),
    status: statusAfter(notes) ?? null,
    stages_state: stagesState(desk, records),
    definition: definition?.file ?? null,
    projects: projectsOf(runs),
    job_counts: countJobs(desk, actions, records),
    note_count: notes.length,
    usage: totalUsage(jobs),
    handoff: handoffAfter(notes) ?? null,
    last_activity: hasHistory ? new Date(activity.lastAt).toISOString() : null,
  };
}

async function outcomeOf(desk: Store, registry: Registry, runs: RunRow[]): Promise<LabelOverview["outcome"]> {
  // A later go at the same work takes the place of one that has ended.
  const workOf = ({ id, flow, project, task, title, end }: RunRow): string =>
    end ? JSON.stringify([flow, project, task ?? title]) : id;
  const present = new Map(currentRuns(runs).map((run) => [workOf(run), run]));
  const started = [...present.values()].filter(({ end }) => end?.question !== UNSTARTED);

  const standings = await Promise.all(started.map((run) => runStandingOf(desk, registry, run)));
  // Only the gate can say that a run which passed is still ready to land.
  const outcomes = standings.map(({ standing }) =>
    standing === "ready" ? "passed" : standing === "merged" ? "landed" : standing,
  );
  return LABEL_OUTCOMES.find((outcome) => outcomes.includes(outcome)) ?? null;
}

function countJobs(desk: Store, actions: Actions, { runs, jobs }: LabelRecords): LabelOverview["job_counts"] {
  const current = new Map(currentRuns(runs).map((run) => [run.id, run]));
  const leftBehind = new Set(runs.flatMap(({ id }) => (current.has(id) ? [] : id)));

  const counts: LabelOverview["job_counts"] = {};
  for (const job of jobs.filter(({ root, superseded }) => !superseded && !leftBehind.has(root))) {
    const group = jobGroupOf(desk, actions, job, current.get(job.root));
    counts[group] = (counts[group] ?? 0) + 1;
  }
  return counts;
}

export function projectsOf(runs: RunRow[]): string[] {
  return [...new Set(runs.flatMap(({ project }) => project ?? []))].sort();
}

function descriptionOf({ label, descriptions, runs, definition, notes }: LabelRecords): string {
  const stated = runs.findLast(({ description }) => description)?.description ?? definition?.description;
  return descriptions.at(-1)?.text ?? stated ?? seededDescription(label, notes);
}

function stagesState(desk: Store, { runs, definition }: LabelRecords): LabelOverview["stages_state"] {
  const run = runs.findLast(({ flow }) => flow === STAGES_FLOW);
  if (!run) return definition ? "defined" : null;
  return run.end?.question === UNSTARTED ? "defined" : runState(desk, run);
}

/** `states` holds the state of each of the label's runs. */
function activityOf(desk: Store, records: LabelRecords, states: Map<string, RunState>): LabelActivity {
  const { runs, notes } = records;
  const jobs = records.jobs.filter(({ superseded }) => !superseded);

  // A killed runner leaves its jobs `running` and `ready` on file, where nothing will move them.
  const isUnderWay = ({ id, root, state }: JobRow): boolean =>
    (state === "ready" || state === "running") &&
    (ATTENDED.includes(states.get(root)) || (state === "running" && hasLiveProcess(desk, id)));
  const isStuck = (job: JobRow): boolean =>
    ["failed", "blocked", "paused"].includes(job.state) ||
    (states.get(job.root) === "interrupted" && (job.state === "ready" || job.state === "running"));

  const setbacks = [...jobs.filter(isStuck).map(lastMove), ...runs.filter(endedBadly).map(lastMove)];
  return {
    busy: jobs.some(isUnderWay) || [...states.values()].includes("running"),
    lastAt: latest([...runs, ...jobs, ...notes].map(lastMove)),
    setbackAt: setbacks.length > 0 ? latest(setbacks) : undefined,
  };
}

// A run that is out of rounds has failed, though each of its jobs is done.
function endedBadly({ end }: RunRow): boolean {
  return end?.outcome === "failed" || (end?.outcome === "paused" && end.question !== UNSTARTED);
}

function lastMove(
  record: Pick<JobRow, "created_at"> & Partial<Pick<JobRow, "ended_at" | "attempts">>,
): number {
  const attempt = record.attempts?.at(-1);
  return Date.parse(record.ended_at ?? attempt?.ended_at ?? attempt?.started_at ?? record.created_at);
}

function latest(times: number[]): number {
  return times.reduce((newest, time) => Math.max(newest, time), 0);
}

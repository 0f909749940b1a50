import { requireLabel } from "../../../desk/journal/entries.ts";
import type { Note } from "../../../desk/journal/note.ts";
import type { Actions } from "../../../engine/action.ts";
import type { Listing } from "../../../store/listing.ts";
import type { Store } from "../../../store/store.ts";
import { type ListedJob, toListedJob } from "../../history/rows.ts";
import { type LabelOverview, overviewOf } from "../labels/overview.ts";
import { readLabels, unknownLabel } from "../labels/records.ts";
import { type StageStatus, workflowStatus } from "../status.ts";

export interface WorkflowPage extends LabelOverview {
  stages: StageStatus[];
  /** The newest entries of both kinds, oldest first. */
  jobs: ListedJob[];
  notes: Note[];
  /** How many older entries are left out. The totals count them. */
  omitted: number;
}

/** Plain data, for any front door. A `limit` of 0 gives every entry. */
export function workflowPage(
  desk: Store,
  actions: Actions,
  label: string,
  limit: number,
): { page: WorkflowPage; faults: Listing<unknown>["faults"] } {
  const { rows, faults } = readLabels(desk, requireLabel(label));
  const [records] = rows;
  if (!records) throw unknownLabel(label);

  const entries = oldestFirst([...records.jobs, ...records.notes]);
  const kept = new Set<object>(entries.slice(-limit));
  const runs = new Map(records.runs.map((run) => [run.id, run]));
  const overview = overviewOf(desk, records);

  // A broken job spoils the picture of the stages, which refuses, but not the journal.
  const hasStages = overview.stages_state !== null && !faults.some(({ file }) => file.startsWith("jobs/"));
  const page = {
    ...overview,
    stages: (hasStages && workflowStatus(desk, label)?.stages) || [],
    jobs: records.jobs
      .filter((job) => kept.has(job))
      .map((job) => toListedJob(desk, actions, job, runs.get(job.root))),
    notes: records.notes.filter((note) => kept.has(note)),
    omitted: entries.length - kept.size,
  };
  return { page, faults };
}

export function oldestFirst<Entry extends { created_at: string }>(entries: Entry[]): Entry[] {
  return entries.toSorted((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
}

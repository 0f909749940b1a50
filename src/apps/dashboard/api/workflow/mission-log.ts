import { groupBy } from "../../../../base/collections.ts";
import { requireLabel } from "../../../../desk/journal/entries.ts";
import type { Note } from "../../../../desk/journal/note.ts";
import { timeAtWork } from "../../../../engine/records/span.ts";
import { type LabelOverview, overviewOf } from "../../../../features/workflows/labels/overview.ts";
import { readLabels, unknownLabel } from "../../../../features/workflows/labels/records.ts";
import type { Listing } from "../../../../store/listing.ts";
import type { Scope } from "../query.ts";
import { type RunTree, runTree } from "./run-tree.ts";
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
export interface Extent {
  runs?: number;
  jobsPerRun?: number;
  notes?: number;
}

export function missionLog(label: string, scope: Scope, extent: Extent = {}): MissionLog {
  const { desk, actions } = scope;
  const { rows, faults } = readLabels(desk, requireLabel(label));
  const [records] = rows;
  if (!records) throw unknownLabel(label);

  const runs = records.runs.toReversed().slice(0, extent.runs);
  const jobsByRun = groupBy(records.jobs, (job) => job.root);

  return {
    ...overviewOf(desk, records),
    duration_ms: timeAtWork(records.jobs),
    plan: stagesOf(records, scope),
    run_count: records.runs.length,
    runs: runs.map((run) =>
      runTree(desk, actions, run, jobsByRun.get(run.id) ?? [], extent.jobsPerRun ?? Infinity),
    ),
    notes: records.notes.toReversed().slice(0, extent.notes).map(journalEntry),
    faults,
  };
}

function journalEntry({ id, author, body, created_at, status, remember }: Note): JournalEntry {
  return { id, author, body, created_at, status, remembered: remember !== undefined };
}

import type { LabelActivity } from "../../../desk/journal/note.ts";
import { hasLiveProcess, type RunState } from "../../../engine/control.ts";
import type { JobRow } from "../../../engine/records/job.ts";
import type { RunRow } from "../../../engine/records/run.ts";
import type { Store } from "../../../store/store.ts";
import { UNSTARTED } from "../options.ts";
import type { LabelRecords } from "./records.ts";

const ATTENDED: (RunState | undefined)[] = ["running", "elsewhere", "queued", "outside"];

/** `states` holds the state of each of the label's runs. */
export function activityOf(desk: Store, records: LabelRecords, states: Map<string, RunState>): LabelActivity {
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

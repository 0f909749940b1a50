import { readJob, runIdOf, withCurrentStates } from "../../engine/records/job.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import { type Run, readRun } from "../../engine/records/run.ts";
import type { Store } from "../../store/store.ts";
import { field } from "../call/fields.ts";

/** What an id names: a run, or one job of it. */
export interface Subject {
  run: Run;
  job: Job | undefined;
}

export const subjectField = field.positional("A job's id, or a run's");

export function readSubject(desk: Store, id: string): Subject {
  const [job] = id === runIdOf(id) ? [] : withCurrentStates(desk, [readJob(desk, id)]);
  return { run: readRun(desk, runIdOf(id)), job };
}

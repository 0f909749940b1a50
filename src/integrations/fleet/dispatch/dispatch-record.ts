import { rmSync } from "node:fs";
import { namesIn, readIfThere } from "../../../store/files.ts";
import type { Store } from "../../../store/store.ts";
import { writeWhole } from "../../../store/write.ts";

/** This machine's note of a payload. It is written before anything is sent, and outlasts all that is. */
export interface DispatchRecord {
  /** The payload's id, under the key that it is stored with. */
  parcel: string;
  job: string;
  queue: string;
  /** The job's `started_at`. A job that is retried starts anew, and has no use for an earlier receipt. */
  since: string | undefined;
  /** How many attempts the job had when it went out. */
  attempts: number;
  /** Where the payload's refs are. */
  refs?: { repository: string; remote: string };
  /** Where a writer's branch stood. */
  head?: string;
  /** Its commit could not be put on the branch here, so a retry takes up the same receipt. */
  unclaimed?: boolean;
}

const FOLDER = "parcels";

export function findDispatch(desk: Store, job: string): DispatchRecord | undefined {
  const text = readIfThere(desk.local(FOLDER, job));
  return text === undefined ? undefined : (JSON.parse(text) as DispatchRecord);
}

export function listDispatches(desk: Store): DispatchRecord[] {
  return namesIn(desk.local(FOLDER))
    .filter((name) => /^\w/.test(name))
    .flatMap((job) => findDispatch(desk, job) ?? []);
}

export function writeDispatch(desk: Store, dispatch: DispatchRecord): DispatchRecord {
  writeWhole(desk.local(FOLDER, dispatch.job), JSON.stringify(dispatch));
  return dispatch;
}

export function removeDispatch(desk: Store, { job, parcel: id }: DispatchRecord): void {
  if (findDispatch(desk, job)?.parcel === id) rmSync(desk.local(FOLDER, job), { force: true });
}

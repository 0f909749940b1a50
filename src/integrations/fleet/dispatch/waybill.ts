import { rmSync } from "node:fs";
import { namesIn, readIfThere } from "../../../store/files.ts";
import type { Store } from "../../../store/store.ts";
import { writeWhole } from "../../../store/write.ts";

/** This machine's note of a parcel. It is written before anything is sent, and outlasts all that is. */
export interface Waybill {
  parcel: string;
  job: string;
  queue: string;
  /** The job's `started_at`. A job that is retried starts anew, and has no use for an earlier receipt. */
  since: string | undefined;
  /** How many attempts the job had when it went out. */
  attempts: number;
  /** Where the parcel's refs are. */
  refs?: { repository: string; remote: string };
  /** Where a writer's branch stood. */
  head?: string;
  /** Its commit could not be put on the branch here, so a retry takes up the same receipt. */
  unclaimed?: boolean;
}

const FOLDER = "parcels";

export function findWaybill(desk: Store, job: string): Waybill | undefined {
  const text = readIfThere(desk.local(FOLDER, job));
  return text === undefined ? undefined : (JSON.parse(text) as Waybill);
}

export function listWaybills(desk: Store): Waybill[] {
  return namesIn(desk.local(FOLDER))
    .filter((name) => /^\w/.test(name))
    .flatMap((job) => findWaybill(desk, job) ?? []);
}

export function writeWaybill(desk: Store, waybill: Waybill): Waybill {
  writeWhole(desk.local(FOLDER, waybill.job), JSON.stringify(waybill));
  return waybill;
}

export function removeWaybill(desk: Store, { job, parcel }: Waybill): void {
  if (findWaybill(desk, job)?.parcel === parcel) rmSync(desk.local(FOLDER, job), { force: true });
}

import { existsSync, rmSync } from "node:fs";
import * as v from "valibot";
import { unlessBroken } from "../../../store/read.ts";
import type { Store } from "../../../store/store.ts";
import { writeWhole } from "../../../store/write.ts";
import { encode } from "../../../store/yaml/document.ts";

const FOLDER = ".deskmoot/notices";

const NoticesSchema = v.object({
  /** The binding that `told` holds for. Whoever is attached next hears of all pending mail again. */
  attached_at: v.optional(v.string()),
  told: v.array(v.string()),
  wakes: v.array(v.object({ thread: v.string(), at: v.string() })),
  /** Why the last try typed nothing. */
  obstacle: v.optional(v.string()),
});

/** What this machine has typed into one seat's pane. Losing it only repeats a notice. */
export type Notices = v.InferOutput<typeof NoticesSchema>;

const NOTICES = { noun: "record of notices", schema: NoticesSchema };

function recordFile(address: string): string {
  return `${FOLDER}/${encodeURIComponent(address)}/notices.yaml`;
}

/** Held by the one process that may type into the seat's pane. */
export function notifierLock(desk: Store, address: string): string {
  return desk.path(FOLDER, encodeURIComponent(address), "courier.lock");
}

/** The seats for which a notice was ever due. */
export function notifiedSeats(desk: Store): string[] {
  const addresses = desk.names(FOLDER).map(decodeURIComponent);
  return addresses.filter((address) => existsSync(notifierLock(desk, address)));
}

export function readNotices(desk: Store, address: string): Notices {
  return unlessBroken(() => desk.find(NOTICES, recordFile(address))) ?? { told: [], wakes: [] };
}

export function writeNotices(desk: Store, address: string, notices: Notices): void {
  writeWhole(desk.path(recordFile(address)), encode(notices));
}

export function forgetNotices(desk: Store, address: string): void {
  rmSync(desk.path(recordFile(address)), { force: true });
}

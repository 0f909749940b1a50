import { digest } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { readSettings } from "../../desk/settings.ts";
import { namesIn } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";
import { writeWhole } from "../../store/write.ts";

interface Ending {
  id: string;
  ended_at?: string;
}

/** Names one ending of a run. */
export function eventId({ id, ended_at = "" }: Ending): string {
  return `${id}.${digest(ended_at, 8)}`;
}

export function eventFolder(desk: Store, event: string): string {
  return desk.local("outbox", event);
}

/** Notes that `notify` must hear of an ending. It comes before the ending is saved, so no crash falls between. */
export function oweEvent(desk: Store, run: Ending): void {
  if (wantsEvents(desk)) writeWhole(`${eventFolder(desk, eventId(run))}/owed`, "");
}

function wantsEvents(desk: Store): boolean {
  try {
    return readSettings(desk).notify !== undefined;
  } catch (error) {
    // Settings that are broken for now may name a command once they are mended.
    if (error instanceof Refusal) return error.code !== "no-desk";
    throw error;
  }
}

export function owedEvents(desk: Store): string[] {
  return namesIn(desk.local("outbox")).filter((name) => !name.startsWith("."));
}

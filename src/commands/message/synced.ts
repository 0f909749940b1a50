import { readMessages } from "../../desk/mail/message.ts";
import type { MessagePlace } from "../../desk/mail/paths.ts";
import type { Context } from "../../engine/context.ts";
import { warnOfFaults } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";
import { afterStoring } from "./stored.ts";

/** A wake tells a seat of all its mail, so one message stands for those of its thread that go the same way. */
export async function announceSyncedMail(
  desk: Store,
  context: Context,
  places: MessagePlace[],
): Promise<void> {
  const { rows, faults } = readMessages(desk, places);
  warnOfFaults(context, faults);

  const ways = new Map(rows.map((row) => [`${row.thread} ${row.message.from} ${row.message.to}`, row]));
  for (const { thread, message } of ways.values()) await afterStoring(desk, context, thread, message);
}

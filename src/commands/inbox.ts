import { Refusal, UsageError } from "../base/refusal.ts";
import { createView } from "../base/view.ts";
import { onceEach } from "../base/wording.ts";
import { queueArrivals } from "../desk/mail/arrivals.ts";
import { dropDangling, readUnread, type UnreadMessage, watchQueue } from "../desk/mail/inbox.ts";
import { dequeue, isStored, queueEntries, readersLockFile } from "../desk/mail/queue.ts";
import { roleOf } from "../desk/mail/thread.ts";
import { OPERATOR, resolveAddress } from "../desk/seats/address.ts";
import type { Context } from "../engine/context.ts";
import type { Listing } from "../store/listing.ts";
import { warnOfFaults } from "../store/listing.ts";
import { acquireLock } from "../store/lock.ts";
import type { Store } from "../store/store.ts";
import { actingAs } from "./call/actor.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";
import { letterText } from "./message/letters.ts";

type Faults = Listing<unknown>["faults"];
type Row = UnreadMessage & { inbox: string };

interface Reading {
  desk: Store;
  address: string;
  context: Context;
  warn(faults: Faults): void;
}

export default defineCommand({
  input: {
    address: field.optionalPositional(`Whose mail; by default ATDD_WORKFLOW_SEAT, else ${OPERATOR}`),
    wait: field.flag("If there is none, wait until mail comes"),
    timeout: field.duration("With --wait, give up after this long and exit 1"),
    peek: field.flag("Leave the mail pending"),
    rescan: field.flag("First search the threads for mail that came by other means than Git"),
  },
  examples: ["deskmoot inbox driver.cart@shop", "deskmoot inbox --wait --timeout 10m"],
  details:
    "It prints the mail that is pending, oldest first. A message stops being pending once it has been " +
    "printed, unless one seat is looking into another's inbox. With --json, it prints one array of " +
    "{thread, message, inbox}. One call prints about 16 MB at most. A broken message is named, and " +
    "stays pending until you correct or delete it.",

  // A stream, because only a stream goes on after its output has been written.
  async *stream({ wait, timeout, peek, rescan, ...input }, context): AsyncIterable<Row[]> {
    if (timeout !== undefined && !wait) throw new UsageError("--timeout needs --wait.");

    const desk = await context.desk();
    const own = context.env.ATDD_WORKFLOW_SEAT || undefined;
    const address = actingAs(desk, input.address ?? own ?? OPERATOR, context);
    roleOf(desk, address);

    const isImplied = input.address === undefined && own === undefined;
    const isGuest = own !== undefined && resolveAddress(desk, own) !== address;
    if (isGuest && !peek) context.note(`You are ${own}, so the mail of ${address} stays pending.`);

    const warn = onceEach(context.warn);
    const reading = { desk, address, context, warn: (faults: Faults) => warnOfFaults({ warn }, faults) };
    const giveUpAt = process.uptime() * 1000 + (timeout ?? Number.POSITIVE_INFINITY);
    const watch = wait ? watchQueue(desk, address) : undefined;
    try {
      for (let force = rescan; ; force = false) {
        catchUp(reading, force);
        if (yield* peek || isGuest ? show(reading) : take(reading)) return;
        if (!watch) {
          if (isImplied)
            context.note(`This is the inbox of ${OPERATOR}. To read a seat's mail, give its address.`);
          return yield [];
        }

        const left = giveUpAt - process.uptime() * 1000;
        if (left <= 0) throw noMail(address);
        await watch.changed(left);
        context.reply?.abandoned.throwIfAborted();
      }
    } finally {
      watch?.close();
    }
  },

  text: (rows, view) => rows.map((row) => letterText(row, row.inbox, view)).join("\n") || "No mail.\n",
});

function catchUp({ desk, warn }: Reading, force: boolean): void {
  try {
    warn(queueArrivals(desk, { force }));
  } catch (error) {
    // A read-only Desk still shows what is queued.
    if (!(error instanceof Refusal && error.code === "read-only")) throw error;
  }
}

/** Gives what it showed, or nothing if there was no mail. */
function* show({ desk, address, context, warn }: Reading): Generator<Row[], UnreadMessage[] | undefined> {
  const unread = readUnread(desk, address);
  warn(unread.faults);
  if (unread.rows.length === 0) return undefined;

  const rows = context.reply ? fitting(unread.rows, address, context.reply.room) : unread.rows;
  const left = unread.left + unread.rows.length - rows.length;
  if (left > 0) context.note(`${left} more are pending: deskmoot inbox ${address}`);
  yield rows.map((letter) => ({ ...letter, inbox: address }));
  return rows;
}

/** The oldest letters that fit, and always one. */
function fitting(letters: UnreadMessage[], address: string, room: number): UnreadMessage[] {
  let used = 0;
  const firstOver = letters.findIndex((letter) => {
    used += letterText(letter, address, createView()).length + 1;
    return used > room;
  });
  return firstOver < 0 ? letters : letters.slice(0, Math.max(firstOver, 1));
}

async function* take(reading: Reading): AsyncGenerator<Row[], UnreadMessage[] | undefined> {
  const { desk, address, warn } = reading;
  const entries = queueEntries(desk, address);
  if (entries.length === 0) return undefined;

  const lock = await acquireLock(readersLockFile(desk, address));
  try {
    if (!entries.every((entry) => isStored(desk, entry))) warn(dropDangling(desk, address));
    const shown = yield* show(reading);
    const places = shown?.map(({ thread, message }) => ({ thread: thread.id, message: message.id }));
    dequeue(desk, address, places ?? []);
    return shown;
  } finally {
    lock.release();
  }
}

function noMail(address: string): Refusal {
  return new Refusal("timeout", `No mail came for ${address} in time.`, {
    hint: `deskmoot inbox ${address} --wait`,
  });
}

import { groupBy } from "../../base/collections.ts";
import type { Listing } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";
import { aliasResolver } from "../seats/address.ts";
import { startLook } from "./indexes.ts";
import { readMessages, recipientsOf } from "./message.ts";
import { owedResults } from "./owed.ts";
import { allPlaces, type MessagePlace, messageFile, threadFile } from "./paths.ts";
import { enqueue, type Pending, queuedHere } from "./queue.ts";
import { listThreads } from "./thread.ts";

type Arrival = Pending & { recipients: string[] };
type Faults = Listing<unknown>["faults"];

/**
 * Queues mail that was posted elsewhere, since queues do not travel with Git. It goes through the Desk only
 * after Git has moved, or with `force`. At the first look all is history, so only owed results are queued.
 */
export function queueArrivals(desk: Store, { force = false } = {}): Faults {
  if (!force && startLook(desk, "queued").since === "nothing") return [];

  return desk.locked("threads", () => {
    const look = startLook(desk, "queued");
    if (!force && look.since === "nothing") return [];

    // Listed before the ledger is read: a post notes its message there before it stores it.
    const places = allPlaces(desk);
    const ledger = queuedHere(desk);
    const unknown = places.filter(({ thread, message }) => !ledger.get(message).includes(thread));
    const { rows, faults } = look.since === "never" ? owedAmong(desk, unknown) : addressed(desk, unknown);
    enqueueAll(desk, rows);

    // What could not be read stays unknown, for a later look.
    const broken = new Set(faults.map(({ file }) => file));
    const settled = unknown.filter(
      ({ thread, message }) =>
        !broken.has(messageFile({ thread, message })) && !broken.has(threadFile(thread)),
    );
    ledger.add(settled.map(({ thread, message }) => [message, thread]));
    look.finish();
    return faults;
  });
}

function owedAmong(desk: Store, places: MessagePlace[]): Listing<Arrival> {
  if (places.length === 0) return { rows: [], faults: [] };

  const wanted = new Set(places.map(({ message }) => message));
  const { rows, faults } = owedResults(desk);
  const owed = rows.filter(({ message }) => wanted.has(message));
  return { rows: owed.map((request) => ({ ...request, recipients: request.owedBy })), faults };
}

function addressed(desk: Store, places: MessagePlace[]): Listing<Arrival> {
  if (places.length === 0) return { rows: [], faults: [] };

  const resolve = aliasResolver(desk);
  const threads = listThreads(desk);
  const threadsById = new Map(threads.rows.map((thread) => [thread.id, thread]));
  const messages = readMessages(desk, places);

  const rows = messages.rows.flatMap(({ thread, message }) => {
    const record = threadsById.get(thread);
    if (!record) return [];
    const recipients = recipientsOf(record, message, resolve);
    return [{ thread, message: message.id, created_at: message.created_at, recipients }];
  });
  return { rows, faults: [...threads.faults, ...messages.faults] };
}

function enqueueAll(desk: Store, arrivals: Arrival[]): void {
  const queued = arrivals.flatMap(({ thread, message, created_at, recipients }) =>
    recipients.map((address) => ({ address, entry: { thread, message, created_at, published: true } })),
  );
  for (const [address, own] of groupBy(queued, (each) => each.address))
    enqueue(
      desk,
      address,
      own.map(({ entry }) => entry),
    );
}

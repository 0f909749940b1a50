import { existsSync, opendirSync } from "node:fs";
import type { Store } from "../../store/store.ts";
import { isMailId } from "./ids.ts";
import { startLook } from "./last-look.ts";
import { Ledger } from "./ledger.ts";
import { allPlaces, type MessagePlace, threadIds } from "./paths.ts";

/** Up to here, asking every thread costs about as much as asking the index. */
const FEW_THREADS = 200;

function openIndex(desk: Store): Ledger {
  return new Ledger(desk.local("index", "message-threads"));
}

export function indexMessage(desk: Store, { thread, message }: MessagePlace): void {
  openIndex(desk).add([[message, thread]]);
}

/** The threads that hold a message of this id. The index only says where to look. */
export function threadsHolding(desk: Store, message: string): string[] {
  const holds = (thread: string): boolean =>
    isMailId("T", thread) && existsSync(`${desk.root}/threads/${thread}/${message}.yaml`);
  if (hasFewThreads(desk)) return threadIds(desk).filter(holds);

  const index = openIndex(desk);
  const look = startLook(desk, "indexed");
  const indexed = look.since === "nothing" ? index.get(message).filter(holds) : [];
  if (indexed.length > 0) return indexed;

  const found = threadIds(desk).filter(holds);
  if (found.length > 0) {
    const unknown = allPlaces(desk).filter((place) => !index.get(place.message).includes(place.thread));
    index.add(unknown.map((place) => [place.message, place.thread]));
    look.finish();
  }
  return found;
}

function hasFewThreads(desk: Store): boolean {
  if (!existsSync(desk.path("threads"))) return true;

  const entries = opendirSync(desk.path("threads"));
  try {
    for (let count = 0; count <= FEW_THREADS; count++) if (!entries.readSync()) return true;
    return false;
  } finally {
    entries.closeSync();
  }
}

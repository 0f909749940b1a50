import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { JOURNAL } from "../../desk/journal/entries.ts";
import type { Listing } from "../../store/listing.ts";
import { hasSettled } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";
import { type DeskEvent, type EventFilter, listEvents } from "./events.ts";

const SHORTEST_PAUSE_MS = 200;

/** On a large Desk the pauses grow, to so many times what a glance or a reading costs. */
const PAUSE_PER_GLANCE = 50;
const PAUSE_PER_READING = 2;

/** All events so far, then each new one and each new fault once, until `signal` aborts. */
export async function* followEvents(
  desk: Store,
  filter: EventFilter,
  signal: AbortSignal,
): AsyncGenerator<Listing<DeskEvent>> {
  // By id and not by time, since a record can arrive late, from a slow writer or another machine.
  const shown = new Set<string>();
  const isNew = (id: string): boolean => !shown.has(id) && Boolean(shown.add(id));
  let lastStamp: string | undefined;

  while (!signal.aborted) {
    // Taken before the reading, so that a write during it shows at the next glance.
    const [stamp, glanceMs] = costed(() => stampOfRecords(desk));
    let pauseMs = glanceMs * PAUSE_PER_GLANCE;

    if (stamp === undefined || stamp !== lastStamp) {
      const [{ rows, faults }, readingMs] = costed(() => listEvents(desk, filter));
      yield { rows: rows.filter(({ id }) => isNew(id)), faults: faults.filter(({ file }) => isNew(file)) };
      pauseMs = Math.max(pauseMs, readingMs * PAUSE_PER_READING);
    }

    lastStamp = stamp;
    await sleep(Math.max(pauseMs, SHORTEST_PAUSE_MS), undefined, { signal }).catch(() => {});
  }
}

/** Each write puts a new file in place, which its folder shows. Undefined while a change is too fresh to tell. */
function stampOfRecords(desk: Store): string | undefined {
  const startedAt = Date.now();
  const folders = ["jobs", JOURNAL].flatMap((top) => [
    top,
    ...desk.names(top).flatMap((name) => (name.endsWith(".yaml") ? [] : [`${top}/${name}`])),
  ]);

  const stats = folders.map((folder) => statSync(desk.path(folder), { throwIfNoEntry: false }));
  if (stats.some((each) => each && !hasSettled(each, startedAt))) return undefined;
  return stats.map((each) => each?.ctimeMs).join();
}

/** In processor time, which a busy or sleeping machine does not inflate. */
function costed<R>(work: () => R): [result: R, milliseconds: number] {
  const before = process.cpuUsage();
  const result = work();
  const { user, system } = process.cpuUsage(before);
  return [result, (user + system) / 1000];
}

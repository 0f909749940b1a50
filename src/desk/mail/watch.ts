import { type FSWatcher, mkdirSync, watch } from "node:fs";
import { Alarm } from "../../base/alarm.ts";
import { unlessSystemError } from "../../base/refusal.ts";
import type { Store } from "../../store/store.ts";
import { Segments } from "./segments.ts";

const POLL_MS = 1000;
const POLL_WITHOUT_WATCHER_MS = 250;

export interface QueueWatch {
  /** Resolves when the queue may have changed since the last call, and after `mostMs` at the latest. */
  changed(mostMs: number): Promise<void>;
  close(): void;
}

/** The watcher is only the fast path: without its events, the poll finds the same mail. */
export function watchQueue(desk: Store, address: string): QueueWatch {
  const folder = desk.path(new Segments(desk, address).folder);
  let watcher: FSWatcher | undefined;
  let hasChanged = false;
  const alarm = new Alarm();

  function close(): void {
    watcher?.close();
    watcher = undefined;
  }

  unlessSystemError(() => {
    mkdirSync(folder, { recursive: true });
    watcher = watch(folder, (_event, name) => {
      if (name?.startsWith(".")) return;
      hasChanged = true;
      alarm.ring();
    }).on("error", close);
  });

  async function changed(mostMs: number): Promise<void> {
    if (!hasChanged) await alarm.pause(Math.min(mostMs, watcher ? POLL_MS : POLL_WITHOUT_WATCHER_MS));
    hasChanged = false;
  }

  return { changed, close };
}

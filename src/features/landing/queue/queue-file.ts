import { rmSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../../../base/names.ts";
import { commonDir } from "../../../git/repository.ts";
import { namesIn, readIfThere } from "../../../store/files.ts";
import { isLocked, withLockSync } from "../../../store/lock.ts";
import { writeUnsynced } from "../../../store/write.ts";
import type { QueuedLanding } from "./order.ts";

export interface Queue {
  target: string;
  entries: QueuedLanding[];
}

/** Inside the repository's Git folder, so that every Desk and process on the machine shares it. */
async function queueFolder(repository: string): Promise<string> {
  return join(await commonDir(repository), "deskmoot", "queues");
}

export async function queueFile(repository: string, target: string): Promise<string> {
  return join(await queueFolder(repository), `${digest(target, 16)}.json`);
}

export function readQueue(file: string): Queue | undefined {
  const text = readIfThere(file);
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch {
    // Only a power loss damages the file, and that also ended every runner in it.
    return undefined;
  }
}

export function hasRunner({ runner }: QueuedLanding): boolean {
  return isLocked(runner);
}

export function changeQueue(
  file: string,
  target: string,
  change: (entries: QueuedLanding[]) => QueuedLanding[],
): void {
  withLockSync(`${file}.lock`, `the merge queue of ${target}`, () => {
    const entries = change(readQueue(file)?.entries ?? []);
    if (entries.length > 0) writeUnsynced(file, JSON.stringify({ target, entries }));
    else rmSync(file, { force: true });
  });
}

/** The queues in which somebody waits. */
export async function listQueues(repository: string): Promise<Queue[]> {
  const folder = await queueFolder(repository);
  const names = namesIn(folder).filter((name) => name.endsWith(".json"));

  return names
    .flatMap((name) => readQueue(join(folder, name)) ?? [])
    .map(({ target, entries }) => ({ target, entries: entries.filter(hasRunner) }))
    .filter(({ entries }) => entries.length > 0);
}

import { chmodSync, existsSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { type Change, type Entry, EXECUTABLE_MODE, isFile } from "../../git/trees.ts";
import { tryStat } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";
import { explainingWriteErrors, syncFolder, writeWhole } from "../../store/write.ts";
import type { Conflict } from "./conflict.ts";
import { isSameVersion, mergeVersions } from "./versions.ts";

/** Removals, which make room; then what others refer to, a project before its tasks; and mail last. */
export function inWritingOrder(changes: Change[]): Change[] {
  const rank = ({ path, after }: Change): number => {
    const depth = path.split("/").length;
    if (!after) return -depth;
    return /^threads\/[^/]+\/M-/.test(path) ? Number.MAX_SAFE_INTEGER : depth;
  };
  return changes.toSorted((a, b) => rank(a) - rank(b));
}

/** Writes one change under its record's lock, merged with whatever a command wrote since the commit. */
export function applyChange(
  desk: Store,
  { path: file, before, after }: Change,
  { read, onConflict }: { read(entry: Entry): Buffer; onConflict(conflict: Conflict): void },
): void {
  const path = desk.path(file);
  const [base, arriving] = [before, after].map((entry) => (entry && isFile(entry) ? read(entry) : undefined));

  desk.locked(file, () => {
    const present = tryStat(path)?.isFile() ? readFileSync(path) : undefined;
    const { bytes, conflict } = mergeVersions(file, base, present, arriving);
    if (conflict) onConflict(conflict);

    if (!isSameVersion(bytes, present)) {
      if (bytes) writeWhole(path, bytes);
      else remove(desk, file);
    }
    const wasExecutable = before?.mode === EXECUTABLE_MODE;
    const isExecutable = after?.mode === EXECUTABLE_MODE;
    if (bytes && after && isExecutable !== wasExecutable) chmodSync(path, isExecutable ? 0o755 : 0o644);
  });
}

/** An emptied folder goes too, as it would still pass for a project, seat or thread. */
function remove(desk: Store, file: string): void {
  explainingWriteErrors(desk.path(file), () => rmSync(desk.path(file)));

  let folder = dirname(file);
  try {
    for (; folder !== "."; folder = dirname(folder)) rmdirSync(desk.path(folder));
  } catch {
    // It holds something else.
  }
  if (existsSync(desk.path(folder))) syncFolder(desk.path(folder));
}

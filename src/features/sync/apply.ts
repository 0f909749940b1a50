import { chmodSync, existsSync, readFileSync, rmSync } from "node:fs";
import type { Change, ReadBlob } from "../../git/trees.ts";
import { EXECUTABLE_MODE } from "../../git/trees.ts";
import { removeEmptyFolders, tryStat } from "../../store/files.ts";
import { newMode } from "../../store/private-files.ts";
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
  { read, onConflict }: { read: ReadBlob; onConflict(conflict: Conflict): void },
): void {
  const path = desk.path(file);
  const [base, arriving] = [before, after].map(read);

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
    if (bytes && after && isExecutable !== wasExecutable)
      chmodSync(path, (isExecutable ? 0o755 : 0o644) & newMode(path, "folder"));
  });
}

/** An emptied folder goes too, as it would still pass for a project, seat or thread. */
function remove(desk: Store, file: string): void {
  explainingWriteErrors(desk.path(file), () => rmSync(desk.path(file)));

  const folder = removeEmptyFolders(desk.root, file);
  if (existsSync(folder)) syncFolder(folder);
}

import type { Stats } from "node:fs";
import { compact } from "../base/compact.ts";
import { tryStat } from "./files.ts";
import { type Entry, type IndexFile, readIndex, writeIndex } from "./index-file.ts";
import { BrokenRecord } from "./read.ts";

export interface Listing<R> {
  rows: R[];
  /** Files that could not be read. `file` is relative to the Desk, and `message` does not repeat it. */
  faults: { file: string; line?: number; message: string }[];
}

export interface RowSource<R> extends IndexFile {
  root: string;
  /** Undefined if the file is not there. */
  readRow(file: string): R | undefined;
}

/** Lists `files`, reading only those that changed since the index was written. */
export function listThroughIndex<R>(
  files: string[],
  source: RowSource<R>,
  onRow?: (file: string, row: R) => void,
): Listing<R> {
  const entryOf = finderIn(readIndex<R>(source));
  const startedAt = Date.now();
  const listing: Listing<R> = { rows: [], faults: [] };
  const entries: Entry<R>[] = [];
  let learned = false;

  for (const file of files) {
    // Taken before the read, so that an edit in between leaves a stale stamp and never a stale row.
    const stats = tryStat(`${source.root}/${file}`);
    const entry = entryOf(file);
    if (stats && entry && isCurrent(entry, stats)) {
      listing.rows.push(entry[5]);
      onRow?.(file, entry[5]);
      entries.push(entry);
      continue;
    }

    try {
      const row = compact(source.readRow(file));
      if (row === undefined) continue;
      listing.rows.push(row);
      onRow?.(file, row);
      if (stats && hasSettled(stats, startedAt)) {
        entries.push([
          file,
          stats.ino,
          stats.size,
          Math.floor(stats.mtimeMs),
          Math.floor(stats.ctimeMs),
          row,
        ]);
        learned = true;
      }
    } catch (error) {
      if (!(error instanceof BrokenRecord)) throw error;
      listing.faults.push({ file, line: error.line, message: error.reason });
    }
  }

  if (learned) writeIndex(source, entries);
  return listing;
}

/** Files mostly come in the index's order, which spares hashing each name. */
function finderIn<R>(entries: Entry<R>[]): (file: string) => Entry<R> | undefined {
  let next = 0;
  let places: Map<string, number> | undefined;

  return (file) => {
    if (entries[next]?.[0] === file) return entries[next++];

    places ??= new Map(entries.map(([name], place) => [name, place]));
    const place = places.get(file);
    if (place === undefined) return undefined;
    next = place + 1;
    return entries[place];
  };
}

function isCurrent(entry: Entry<unknown>, { ino, size, mtimeMs, ctimeMs }: Stats): boolean {
  const isSameFile = entry[1] === ino && entry[2] === size;
  return isSameFile && entry[3] === Math.floor(mtimeMs) && entry[4] === Math.floor(ctimeMs);
}

/** A second edit within one tick of the filesystem's clock would leave the stamp as it is. */
export function hasSettled(stats: Stats, at: number): boolean {
  const longestTickMs = stats.ctimeMs % 1000 === 0 ? 2000 : 50;
  return stats.ctimeMs < at - longestTickMs;
}

/** For a gate, which cannot know that a file it could not read would not have closed it. */
export function everyRow<R>({ rows, faults: [fault] }: Listing<R>): R[] {
  if (fault) throw new BrokenRecord(fault.file, fault.message, { line: fault.line });
  return rows;
}

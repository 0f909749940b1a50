import type { Stats } from "node:fs";
import { readFileSync } from "node:fs";
import { compact } from "../base/collections.ts";
import { unlessRefused } from "../base/refusal.ts";
import { tryStat } from "./files.ts";
import { BrokenRecord } from "./read.ts";
import { writeUnsynced } from "./write.ts";

// The first line is the version, and each other a JSON list of entries. As one text, a large index would
// take as much memory again as its rows.
const ENTRIES_A_LINE = 100;

/** A row, and the stamp that its file had. Times are in whole milliseconds. */
type IndexEntry<R> = [file: string, inode: number, size: number, modified: number, changed: number, row: R];

interface IndexFile {
  indexPath: string;
  /** Changes whenever the same file would give another row. */
  version: string;
}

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
  const entries: IndexEntry<R>[] = [];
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
function finderIn<R>(entries: IndexEntry<R>[]): (file: string) => IndexEntry<R> | undefined {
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

function isCurrent(entry: IndexEntry<unknown>, { ino, size, mtimeMs, ctimeMs }: Stats): boolean {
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

/** Names the files that a listing could not read and went on without. */
export function warnOfFaults(
  context: { warn(text: string): void },
  faults: Listing<unknown>["faults"],
): void {
  for (const { file, line, message } of faults) {
    context.warn(`Left out ${file}${line ? `:${line}` : ""}: ${message}`);
  }
}

function readIndex<R>({ indexPath, version }: IndexFile): IndexEntry<R>[] {
  const entries: IndexEntry<R>[] = [];
  try {
    const lines = linesOf(readFileSync(indexPath));
    if (lines.next().value !== JSON.stringify(version)) return entries;

    for (const line of lines) entries.push(...JSON.parse(line).filter(Array.isArray));
  } catch {
    // Missing or damaged: the files say the rest again.
  }
  return entries;
}

function* linesOf(bytes: Buffer): Generator<string> {
  for (let start = 0, end = bytes.indexOf(10); end >= 0; start = end + 1, end = bytes.indexOf(10, start)) {
    yield bytes.toString("utf8", start, end);
  }
}

function writeIndex<R>({ indexPath, version }: IndexFile, entries: IndexEntry<R>[]): void {
  function* lines(): Generator<string> {
    yield `${JSON.stringify(version)}\n`;
    for (let start = 0; start < entries.length; start += ENTRIES_A_LINE) {
      yield `${JSON.stringify(entries.slice(start, start + ENTRIES_A_LINE))}\n`;
    }
  }

  // A full or read-only Desk is listed without an index.
  unlessRefused(() => writeUnsynced(indexPath, lines()));
}

import { readFileSync, type Stats, statSync } from "node:fs";
import { BrokenRecord } from "./read.ts";
import { Refusal } from "./refusal.ts";
import { writeWhole } from "./write.ts";

export interface Listing<R> {
  rows: R[];
  /** Files that could not be read. `file` is relative to the Desk, and `message` does not repeat it. */
  faults: { file: string; line?: number; message: string }[];
}

export interface RowSource<R> {
  root: string;
  indexPath: string;
  /** Changes whenever the same file would give another row. */
  version: string;
  /** Undefined if the file is not there. */
  readRow(file: string): R | undefined;
}

type Entry<R> = [file: string, stamp: number[], row: R];

/** Lists `files`, reading only those that changed since the index was written. */
export function listThroughIndex<R>(
  files: string[],
  source: RowSource<R>,
  onRow?: (file: string, row: R) => void,
): Listing<R> {
  const known = readIndex(source);
  const startedAt = Date.now();
  const listing: Listing<R> = { rows: [], faults: [] };
  const entries: Entry<R>[] = [];
  let learned = false;

  for (const file of files) {
    // Taken before the read, so that an edit in between leaves a stale stamp and never a stale row.
    const stats = tryStat(`${source.root}/${file}`);
    const stamp = stats ? [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs] : [];
    const entry = known.get(file);
    if (stats && entry && stamp.every((part, index) => part === entry[1]?.[index])) {
      listing.rows.push(entry[2]);
      onRow?.(file, entry[2]);
      entries.push(entry);
      continue;
    }

    try {
      const row = source.readRow(file);
      if (row === undefined) continue;
      listing.rows.push(row);
      onRow?.(file, row);
      if (stats && hasSettled(stats, startedAt)) {
        entries.push([file, stamp, row]);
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

/** A second edit within one tick of the filesystem's clock would leave the stamp as it is. */
export function hasSettled(stats: Stats, at: number): boolean {
  const longestTickMs = stats.ctimeMs % 1000 === 0 ? 2000 : 50;
  return stats.ctimeMs < at - longestTickMs;
}

export function tryStat(path: string, stat = statSync): Stats | undefined {
  try {
    return stat(path, { throwIfNoEntry: false });
  } catch {
    // The read that follows names the cause.
    return undefined;
  }
}

function readIndex<R>({ indexPath, version }: RowSource<R>): Map<string, Entry<R>> {
  try {
    const index: { version: string; entries: Entry<R>[] } = JSON.parse(readFileSync(indexPath, "utf8"));
    return new Map(index.version === version ? index.entries.map((entry) => [entry[0], entry]) : []);
  } catch {
    // Missing or damaged: the files say it all again.
    return new Map();
  }
}

function writeIndex<R>({ indexPath, version }: RowSource<R>, entries: Entry<R>[]): void {
  try {
    writeWhole(indexPath, JSON.stringify({ version, entries }));
  } catch (error) {
    // A full or read-only Desk is listed without an index.
    if (!(error instanceof Refusal)) throw error;
  }
}

/** For a gate, which cannot know that a file it could not read would not have closed it. */
export function everyRow<R>({ rows, faults: [fault] }: Listing<R>): R[] {
  if (fault) throw new BrokenRecord(fault.file, fault.message, { line: fault.line });
  return rows;
}

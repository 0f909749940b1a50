import { readFileSync } from "node:fs";
import { unlessRefused } from "../base/refusal.ts";
import { writeWhole } from "./write.ts";

// The first line is the version, and each other a JSON list of entries. As one text, a large index would
// take as much memory again as its rows.
const ENTRIES_A_LINE = 100;

/** A row, and the stamp that its file had. Times are in whole milliseconds. */
export type Entry<R> = [file: string, inode: number, size: number, modified: number, changed: number, row: R];

export interface IndexFile {
  indexPath: string;
  /** Changes whenever the same file would give another row. */
  version: string;
}

export function readIndex<R>({ indexPath, version }: IndexFile): Entry<R>[] {
  const entries: Entry<R>[] = [];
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

export function writeIndex<R>({ indexPath, version }: IndexFile, entries: Entry<R>[]): void {
  function* lines(): Generator<string> {
    yield `${JSON.stringify(version)}\n`;
    for (let start = 0; start < entries.length; start += ENTRIES_A_LINE) {
      yield `${JSON.stringify(entries.slice(start, start + ENTRIES_A_LINE))}\n`;
    }
  }

  // A full or read-only Desk is listed without an index.
  unlessRefused(() => writeWhole(indexPath, lines()));
}

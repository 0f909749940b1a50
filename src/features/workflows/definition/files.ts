import { readdirSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { unlessSystemError } from "../../../base/refusal.ts";
import { tryStat } from "../../../store/files.ts";
import { BrokenRecord, readRecordText } from "../../../store/read.ts";
import { describeSize } from "./faults.ts";

type FileReading = { text: string } | { flaw: string } | undefined;

/** A file's text, or why it cannot be used. Undefined if there is no such file. */
export function readBoundedText(path: string, mostBytes: number): FileReading {
  if (path.includes("\0")) return undefined;
  // Why a file cannot be looked at is told by the attempt to read it.
  if ((tryStat(path)?.size ?? 0) > mostBytes)
    return { flaw: `The file is over the limit of ${describeSize(mostBytes)}.` };

  try {
    const text = readRecordText(path);
    return text === undefined ? undefined : { text: text.replace(/^\uFEFF/, "") };
  } catch (error) {
    if (error instanceof BrokenRecord) return { flaw: error.reason };
    throw error;
  }
}

/** The files that `from` can name. Each is read once, however many stages take it. */
export class SourceFiles {
  private readonly readings = new Map<string, FileReading>();
  private readonly listings = new Map<string, string[]>();

  constructor(readonly folder: string) {}

  read(file: string, mostBytes: number): FileReading {
    const path = resolve(this.folder, file);
    if (!this.readings.has(path)) this.readings.set(path, readBoundedText(path, mostBytes));
    return this.readings.get(path);
  }

  /** What lies beside a missing file, written as that one was. */
  neighbours(file: string): string[] {
    const prefix = file.slice(0, file.lastIndexOf(basename(file)));
    const listing =
      this.listings.get(prefix) ??
      namesToSuggest(resolve(this.folder, dirname(file))).map((name) => prefix + name);
    this.listings.set(prefix, listing);
    return listing;
  }
}

/** For suggestions, so a folder that cannot be read just has none. */
export function namesToSuggest(folder: string): string[] {
  return unlessSystemError(() => readdirSync(folder)) ?? [];
}

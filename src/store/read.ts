import { isUtf8 } from "node:buffer";
import { lstatSync, readFileSync, statSync } from "node:fs";
import { Refusal, systemCode } from "../base/refusal.ts";
import { isMissing } from "./files.ts";

export const RECORD_LIMIT_BYTES = 32 * 1024 * 1024;
export const RECORD_LIMIT = "32 MB";

/** A file that is there but cannot be used as a record. */
export class BrokenRecord extends Refusal {
  readonly path: string;
  readonly reason: string;
  readonly line: number | undefined;

  constructor(path: string, reason: string, options: { line?: number; hint?: string } = {}) {
    super("broken-record", `${path}${options.line ? `:${options.line}` : ""}: ${reason}`, {
      hint: options.hint ?? "Correct the file in an editor, or restore it from Git.",
    });
    this.path = path;
    this.reason = reason;
    this.line = options.line;
  }
}

/** A record's text, or undefined if there is no such file. */
export function readRecordText(path: string): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false }) ?? lstatSync(path);
    if (!stats.isFile()) {
      const reason = stats.isSymbolicLink() ? "This is a link to nothing." : "This is not a file.";
      throw new BrokenRecord(path, reason, { hint: "Move it aside." });
    }
    if (stats.size > RECORD_LIMIT_BYTES) {
      throw new BrokenRecord(path, `The file is over the limit of ${RECORD_LIMIT} for a record.`);
    }

    const bytes = readFileSync(path);
    if (!isUtf8(bytes))
      throw new BrokenRecord(path, "The file is not UTF-8 text.", { hint: "Save it as UTF-8." });
    return bytes.toString();
  } catch (error) {
    if (isMissing(error)) return undefined;
    if (systemCode(error) === undefined) throw error;
    throw new BrokenRecord(path, `The file cannot be read (${systemCode(error)}).`, {
      hint: "Check its owner and permissions.",
    });
  }
}

export function unlessBroken<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof BrokenRecord) return undefined;
    throw error;
  }
}

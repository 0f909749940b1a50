import { createReadStream } from "node:fs";
import { readText, STDIN } from "../commands/call/given-text.ts";

export { STDIN };

/** The text of a file, or of this process's stdin. */
export function readLongText(source: string, maxBytes: number): Promise<string> {
  return readText(source === STDIN ? process.stdin : createReadStream(source), source, maxBytes);
}

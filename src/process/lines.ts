import * as v from "valibot";
import { parseEvent } from "../agents/events.ts";
import { outputSize, readOutput } from "./state.ts";

const NEWLINE = 0x0a;
const CHUNK_BYTES = 256 * 1024;
const LONGEST_LINE_BYTES = 16 * 1024 * 1024;
const ANY_EVENT = v.object({});

export interface LineReader {
  /** Reads one chunk of stdout and passes on its whole lines. False when there was nothing new. */
  readMore(): boolean;
  /** Passes on a last line that has no newline. */
  flush(): void;
  /** Does so only if that line is a whole JSON object, to which nothing can be added. */
  flushEvent(): void;
}

export function lineReader(
  folder: string,
  onLine: (line: string) => void,
  onOverlong?: (start: string) => void,
): LineReader {
  let position = 0;
  let pieces: Buffer[] = [];
  let lineBytes = 0;
  let triedAt = 0;

  function add(piece: Buffer): void {
    lineBytes += piece.length;
    if (lineBytes <= LONGEST_LINE_BYTES) {
      pieces.push(piece);
    } else if (pieces.length > 0) {
      onOverlong?.(Buffer.concat(pieces, CHUNK_BYTES).toString());
      pieces = [];
    }
  }

  function endLine(): void {
    if (lineBytes <= LONGEST_LINE_BYTES) onLine(Buffer.concat(pieces).toString());
    pieces = [];
    lineBytes = 0;
  }

  function flush(): void {
    if (lineBytes > 0) endLine();
  }

  function flushEvent(): void {
    if (triedAt === position) return;
    triedAt = position;
    if (parseEvent(ANY_EVENT, Buffer.concat(pieces).toString())) endLine();
  }

  function readMore(): boolean {
    const size = outputSize(folder, "stdout");
    if (size < position) {
      // On Linux, `echo >/dev/stdout` empties the file.
      flush();
      position = 0;
    }
    if (size === position) return false;

    const chunk = readOutput(folder, "stdout", position, Math.min(size - position, CHUNK_BYTES));
    position += chunk.length;

    const [first, last] = [chunk.indexOf(NEWLINE), chunk.lastIndexOf(NEWLINE)];
    if (first !== -1) {
      add(chunk.subarray(0, first));
      endLine();
    }
    // Decoded together, since a buffer for each of millions of short lines is slow.
    if (last > first) for (const line of chunk.toString("utf8", first + 1, last).split("\n")) onLine(line);
    add(chunk.subarray(last + 1));
    return true;
  }

  return { readMore, flush, flushEvent };
}

import { lstatSync } from "node:fs";
import { withoutPadding } from "../../../../base/secrets/files.ts";
import { outputFile, readMaskedOutput, type Stream } from "../../../../process/state.ts";

const PIECE_BYTES = 128 * 1024;
/** A reader who is further behind than this is taken to the end. */
const MOST_BEHIND_BYTES = 8 * PIECE_BYTES;

export interface Cursor {
  /** The file that the positions are of. An oversized log is replaced by a shortened one. */
  file?: string;
  after?: number;
  before?: number;
}

export interface Piece {
  file: string;
  start: number;
  end: number;
  size: number;
  /** It does not join what the reader has, which is to be dropped. */
  fresh: boolean;
  text: string;
}

/** Nothing for a link, which a program could leave in its log's place. */
export function logStats(folder: string, stream: Stream): { file: string; size: number } | undefined {
  const stats = lstatSync(outputFile(folder, stream), { throwIfNoEntry: false });
  return stats?.isFile() ? { file: String(stats.ino), size: stats.size } : undefined;
}

/** The end of a log, or what comes `before` or `after` a position. Whole lines where they fit. */
export function readPiece(folder: string, stream: Stream, cursor: Cursor, growing: boolean): Piece {
  const { file, size } = logStats(folder, stream) ?? { file: "", size: 0 };
  const { after, before } = cursor;
  const position = after ?? before;
  const joins = position !== undefined && cursor.file === file && position <= size;
  const fresh = !joins || (after !== undefined && size - after > MOST_BEHIND_BYTES);

  const forwards = !fresh && after !== undefined;
  const limit = fresh ? size : forwards ? Math.min(size, after + PIECE_BYTES) : position;
  const from = forwards ? after : Math.max(0, limit - PIECE_BYTES);
  const bytes = from === limit ? Buffer.alloc(0) : readMaskedOutput(folder, stream, from, limit - from);

  const head = forwards || from === 0 ? 0 : firstBoundary(bytes);
  const goesOn = (forwards || fresh) && (growing || limit < size);
  const tail = goesOn ? Math.max(head, lastBoundary(bytes)) : bytes.length;
  return {
    file,
    size,
    fresh,
    start: from + head,
    end: from + tail,
    text: withoutPadding(bytes.toString("utf8", head, tail)),
  };
}

function firstBoundary(bytes: Buffer): number {
  const line = bytes.subarray(0, -1).indexOf("\n") + 1;
  return line || Math.max(0, bytes.subarray(0, 4).findIndex(startsCharacter));
}

/** A line that is still being written waits for its end, unless it fills a piece. */
function lastBoundary(bytes: Buffer): number {
  const line = bytes.lastIndexOf("\n") + 1;
  if (line > 0 || bytes.length < PIECE_BYTES) return line;
  return bytes.length - 4 + bytes.subarray(-4).findLastIndex(startsCharacter);
}

function startsCharacter(byte: number): boolean {
  return (byte & 0b1100_0000) !== 0b1000_0000;
}

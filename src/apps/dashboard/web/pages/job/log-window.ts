import type { log } from "../../../api/jobs.ts";
import type { OutputOf } from "../../../api/query.ts";

export type LogAnswer = OutputOf<typeof log>;
export type Piece = NonNullable<LogAnswer["piece"]>;
export type Entry = Piece["entries"][number];

const MOST_BYTES = 512 * 1024;
const MOST_PIECES = 1000;

/** The part of a log that the page holds, with one more piece. What is furthest from that piece makes room. */
export function withPiece(held: Piece[], piece: Piece): Piece[] {
  if (piece.fresh) return [piece];
  if (piece.start === piece.end) return held;
  if (piece.start === held.at(-1)?.end) return within([piece, ...held.toReversed()]).reverse();
  return piece.end === held[0]?.start ? within([piece, ...held]) : held;
}

function within(pieces: Piece[]): Piece[] {
  let bytes = 0;
  return pieces.slice(0, MOST_PIECES).filter(({ start, end }) => {
    bytes += end - start;
    return bytes <= MOST_BYTES;
  });
}

/** A sentence that was streamed over several pieces is made whole. */
export function entriesOf(pieces: Piece[]): (Entry & { key: string })[] {
  const entries: (Entry & { key: string })[] = [];

  for (const piece of pieces) {
    for (const [index, entry] of piece.entries.entries()) {
      const last = entries.at(-1);
      if (entry.kind === "words" && last?.kind === "words") last.text += entry.text;
      else entries.push({ ...entry, key: `${piece.start}.${index}` });
    }
  }
  return entries;
}

import { useEffect, useRef, useState } from "preact/hooks";
import type { log } from "../../../api/jobs.ts";
import type { OutputOf } from "../../../api/query.ts";
import { fetchQuery } from "../../request.ts";

export type LogAnswer = OutputOf<typeof log>;
type Piece = NonNullable<LogAnswer["piece"]>;
type Entry = Piece["entries"][number];
/** A tool call has its `result` once it has ended. */
export type LogItem = Entry & { key: string; result?: Entry };

const MOST_BYTES = 512 * 1024;
const MOST_PIECES = 1000;

/** The part of a log that the page holds, with one more piece. What is furthest from that piece makes room. */
function withPiece(held: Piece[], piece: Piece): Piece[] {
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

/** A sentence that was streamed over several pieces is made whole, and each tool call gets its result. */
export function entriesOf(pieces: Pick<Piece, "start" | "entries">[]): LogItem[] {
  const entries: LogItem[] = [];
  const openCalls = new Map<string | undefined, LogItem>();

  for (const piece of pieces) {
    for (const [index, entry] of piece.entries.entries()) {
      const last = entries.at(-1);
      const call = openCalls.get(entry.call);

      if (entry.kind === "words" && last?.kind === "words") last.text += entry.text;
      else if (call && entry.kind === "tool") call.text = entry.text;
      else if (call) {
        call.result = entry;
        openCalls.delete(entry.call);
      } else {
        const item = { ...entry, key: `${piece.start}.${index}` };
        entries.push(item);
        if (entry.kind === "tool") openCalls.set(entry.call, item);
      }
    }
  }
  return entries;
}

const POLL_MS = 500;

export type LogChoice = { id: string; step: string; stream: string; raw: string };

interface Log {
  answer?: LogAnswer;
  pieces: Piece[];
  failure?: string;
  /** Adds the piece before, or after, those held. */
  more(way: "before" | "after"): Promise<void>;
  /** Drops all that is held for the log's end. */
  end(): Promise<void>;
}

/**
 * One request at a time. It asks again by itself only while `following` a log that is `live` or that it has
 * not caught up with, in a tab that can be seen. A new `stamp` says that the job has changed.
 */
export function useLog(choice: LogChoice, watch: { following: boolean; live: boolean; stamp: string }): Log {
  const { following, live, stamp } = watch;
  const [shown, setShown] = useState<Pick<Log, "answer" | "pieces" | "failure">>({ pieces: [] });
  const held = useRef<Piece[]>([]);
  const queue = useRef(Promise.resolve(false));

  /** Tells whether there is more to read at once. */
  async function read(way: "before" | "after" | "end"): Promise<boolean> {
    const [first, last] = [held.current[0], held.current.at(-1)];
    const cursor = { before: { before: first?.start }, after: { after: last?.end }, end: {} }[way];
    try {
      const answer = await fetchQuery<typeof log>("jobs/log", { ...choice, source: last?.source, ...cursor });
      const { piece } = answer;
      held.current = piece ? withPiece(held.current, piece) : [];
      setShown({ answer, pieces: held.current });
      return piece !== undefined && piece.start < piece.end && piece.end < piece.size;
    } catch (error) {
      setShown((before) => ({ ...before, failure: (error as Error).message }));
      return false;
    }
  }

  function inTurn(way: "before" | "after" | "end"): Promise<boolean> {
    queue.current = queue.current.then(() => read(way));
    return queue.current;
  }

  const asksAgain = live || shown.answer?.shown?.growing === true || shown.failure !== undefined;
  useEffect(() => {
    if (!following) return;
    let stopped = false;
    let timer: number | undefined;

    async function poll(): Promise<void> {
      const behind = document.hidden && asksAgain && held.current.length > 0 ? false : await inTurn("after");
      if (!stopped && (behind || asksAgain)) timer = window.setTimeout(poll, behind ? POLL_MS / 5 : POLL_MS);
    }
    void poll();
    return () => {
      stopped = true;
      clearTimeout(timer);
    };
  }, [following, asksAgain, stamp]);

  return {
    ...shown,
    more: async (way) => void (await inTurn(way)),
    end: async () => void (await inTurn("end")),
  };
}

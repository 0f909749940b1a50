import { diffArrays } from "diff";
import type { Sides } from "./merge-values.ts";

/** Bounds the comparison, which is quadratic. Beyond it, the whole file counts as one change. */
const MOST_CHANGED_LINES = 2000;

/** Puts `lines` in the place of the base's lines from `start` up to `end`. */
interface Hunk {
  start: number;
  end: number;
  lines: string[];
}

/**
 * Lines that both sides add in one place are all kept. Where they change the same lines, `first` stands, with
 * those new lines of `second` that `isKept`. Git's own merge takes a process, and clashes on adjacent lines.
 */
export function mergeLines(
  { base = "", first, second }: Sides<string>,
  isKept: (line: string) => boolean = () => false,
): { text: string; clashed: boolean } {
  const original = linesOf(base);
  const leading = hunksBetween(original, linesOf(first));
  const hunks = [...leading];
  let clashed = false;

  for (const hunk of hunksBetween(original, linesOf(second))) {
    const rival = leading.find((other) => overlap(hunk, other));
    if (!rival) {
      hunks.push(hunk);
    } else if (JSON.stringify(rival) !== JSON.stringify(hunk)) {
      const bothAdd = hunk.start === hunk.end && rival.start === rival.end;
      if (bothAdd && base !== "") {
        hunks.push(hunk);
        continue;
      }
      const known = new Set(rival.lines);
      const lines = hunk.lines.filter((line) => isKept(line) && !known.has(line));
      hunks.unshift({ start: rival.start, end: rival.start, lines });
      clashed = true;
    }
  }

  const styled = usesCrlf(first) === usesCrlf(base) ? second : first;
  const text = withHunks(original, hunks).join(usesCrlf(styled) ? "\r\n" : "\n");
  return { text: first.startsWith("\uFEFF") ? `\uFEFF${text}` : text, clashed };
}

function usesCrlf(text: string): boolean {
  return text.includes("\r\n");
}

function linesOf(text: string): string[] {
  return text.replace(/^\uFEFF/, "").split(/\r?\n/);
}

function overlap(one: Hunk, other: Hunk): boolean {
  return (
    (one.start < other.end && other.start < one.end) || (one.start === other.start && one.end === other.end)
  );
}

function hunksBetween(before: string[], after: string[]): Hunk[] {
  const parts = diffArrays(before, after, { maxEditLength: MOST_CHANGED_LINES });
  if (!parts) return [{ start: 0, end: before.length, lines: after }];

  const hunks: Hunk[] = [];
  let place = 0;
  for (const { added, removed, value } of parts) {
    const end = added ? place : place + value.length;
    if (added || removed) {
      const begun = hunks.at(-1)?.end === place ? hunks.pop() : undefined;
      hunks.push({ start: begun?.start ?? place, end, lines: added ? value : (begun?.lines ?? []) });
    }
    place = end;
  }
  return hunks;
}

function withHunks(original: string[], hunks: Hunk[]): string[] {
  const pieces: string[][] = [];
  let place = 0;
  for (const { start, end, lines } of hunks.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    pieces.push(original.slice(place, start), lines);
    place = end;
  }
  return [...pieces.flat(), ...original.slice(place)];
}

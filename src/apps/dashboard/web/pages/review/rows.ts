import { diffWordsWithSpace } from "diff";
import type { DiffLine } from "../../../api/task/file-diff.ts";

/** Past so many edits, two lines have too little in common for their words to be compared. */
const MOST_EDITS = 40;

export interface Token {
  text: string;
  /** The highlighter's classes. */
  scope?: string;
  isChanged?: boolean;
}

/** One line of the page: the old and the new side by side, or a single one. */
export type Row = (DiffLine | undefined)[];

/** Sets each removed line against the added line that takes its place. An unchanged line is on both sides. */
export function sideBySide(lines: DiffLine[]): Row[] {
  const rows: Row[] = [];
  let free = 0;

  for (const [index, line] of lines.entries()) {
    const previous = lines[index - 1]?.kind;
    const isOld = line.kind === "removed" || (line.kind === "note" && previous === "removed");

    if (line.kind === "context" || (line.kind === "note" && previous === "context")) {
      free = rows.push([line, line]);
    } else if (isOld) {
      rows.push([line, undefined]);
    } else {
      rows[free] = [rows[free]?.[0], line];
      free += 1;
    }
  }
  return rows;
}

/** For each line that replaces another or is replaced, that other line. */
export function counterparts(lines: DiffLine[]): Map<DiffLine, DiffLine> {
  const others = new Map<DiffLine, DiffLine>();
  for (const [old, now] of sideBySide(lines)) {
    if (old?.kind === "removed" && now?.kind === "added") others.set(old, now).set(now, old);
  }
  return others;
}

/** Cuts a line's tokens where it differs from its counterpart. Nothing is marked in a line that is mostly new. */
export function withChangedWords(tokens: Token[], line: DiffLine, other: DiffLine): Token[] {
  const isOld = line.kind === "removed";
  const [old, now] = isOld ? [line, other] : [other, line];
  const parts = diffWordsWithSpace(old.text, now.text, { maxEditLength: MOST_EDITS }) ?? [];
  const kept = parts.flatMap(({ added, removed, value }) => (added || removed ? [] : value.trim())).join("");
  if (kept.length * 3 <= Math.min(old.text.trim().length, now.text.trim().length)) return tokens;

  const pieces: Token[] = [];
  const rest = [...tokens];
  for (const { added, removed, value } of parts.filter((part) => !(isOld ? part.added : part.removed))) {
    for (let wanted = value.length; wanted > 0; ) {
      const token = rest.shift();
      if (!token) break;
      pieces.push({ ...token, text: token.text.slice(0, wanted), isChanged: added || removed });
      if (token.text.length > wanted) rest.unshift({ ...token, text: token.text.slice(wanted) });
      wanted -= token.text.length;
    }
  }
  return pieces;
}

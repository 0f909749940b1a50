import { parsePatch, type StructuredPatchHunk } from "diff";

export interface DiffLine {
  kind: "added" | "removed" | "context" | "note";
  before: number | null;
  after: number | null;
  text: string;
}

export interface Hunk {
  header: string;
  lines: DiffLine[];
}

const KINDS: Record<string, DiffLine["kind"]> = { "+": "added", "-": "removed", "\\": "note" };

/** The hunks of one file's patch, each line with its numbers. */
export function hunksOf(patch: string): Hunk[] {
  return parsePatch(patch).flatMap((section) => section.hunks.map(numbered));
}

function numbered({ oldStart, oldLines, newStart, newLines, lines }: StructuredPatchHunk): Hunk {
  let [before, after] = [oldStart, newStart];
  // The library counts an empty range from the line after it, and Git from the line before.
  const range = (start: number, count: number): string => `${count === 0 ? start - 1 : start},${count}`;

  return {
    header: `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
    lines: lines.map((line) => {
      const kind = KINDS[line.charAt(0)] ?? "context";
      return {
        kind,
        before: kind === "context" || kind === "removed" ? before++ : null,
        after: kind === "context" || kind === "added" ? after++ : null,
        text: line.slice(1).replace(/\r$/, ""),
      };
    }),
  };
}

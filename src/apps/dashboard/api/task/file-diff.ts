import { parsePatch, type StructuredPatchHunk } from "diff";
import { Refusal, UsageError } from "../../../../base/refusal.ts";
import { maskFor, secretsIn } from "../../../../base/secrets/mask.ts";
import { shellWord } from "../../../../base/shell-word.ts";
import { short } from "../../../../base/wording.ts";
import { filePatch } from "../../../../git/changes.ts";
import type { TaskDiff } from "./changes.ts";

const CONTEXT = 3;
const MOST_LINES = 10_000;
const MOST_CHARACTERS = 1_000_000;
const LONGEST_LINE = 10_000;
/** A file up to this size is read whole, so that any of its lines can be shown. */
const MOST_BYTES_READ = 8 * 1024 * 1024;

export interface DiffLine {
  kind: "added" | "removed" | "context" | "note";
  before: number | null;
  after: number | null;
  text: string;
  /** A finding means this line, by its new number or else its old one. */
  cited?: true;
}

export interface Hunk {
  header: string;
  /** Where its first line stands among all lines of the diff, shown or not. */
  start: number;
  lines: DiffLine[];
}

export interface FileDiff {
  commit: string;
  hunks: Hunk[];
  /** The number of lines, shown or not. */
  length: number;
  /** Why the change is not shown in full, and how else to see it. */
  leftOut: { reason: string; command: string } | null;
}

/** `show` adds lines to those around changes and findings: ranges such as `0-20,45-65`, counted as `start` is. */
export async function readFileDiff(
  { repository, base, commit, files, findings }: TaskDiff,
  path: string,
  show = "",
): Promise<FileDiff> {
  const file = files.find((each) => each.path === path);
  if (!file) {
    throw new Refusal("not-found", `${path} is not among the files that ${short(commit)} changes.`, {
      hint: "Reload the page.",
    });
  }

  const from = file.status === "renamed" ? file.from : undefined;
  const command = [
    `git -C ${shellWord(repository)} --literal-pathspecs diff ${base.slice(0, 12)} ${commit.slice(0, 12)} --`,
    ...(from === undefined ? [path] : [from, path]).map(shellWord),
  ].join(" ");
  const without = (reason: string): FileDiff => ({
    commit,
    hunks: [],
    length: 0,
    leftOut: { reason, command },
  });
  if (file.binary) return without("Left out: it is a binary file.");

  const patchWith = (context: number) =>
    filePatch(repository, { base, head: commit, path, from, context }, MOST_BYTES_READ);
  const patch = (await patchWith(MOST_BYTES_READ)) ?? (await patchWith(CONTEXT));
  if (patch === undefined) return without("Left out: its diff is over 8 MB.");

  const lines = withoutSecrets(linesOf(patch));
  if (lines.length === 0) {
    if (from !== undefined) return without("It moved, and no line changed.");
    return without(file.status === "modified" ? "Only its mode changed." : "The file is empty.");
  }

  const changes = around(lines, ({ kind }) => kind === "added" || kind === "removed");
  const cited = findings.flatMap(
    (each) => (each.place === "in-file" && each.file === path && each.line) || [],
  );
  for (const number of new Set(cited)) markCited(lines, changes, number);

  const reason = whyTooLarge(
    lines.filter((_, index) => changes[index]),
    file.added + file.removed,
  );
  const shown = around(lines, (line) => line.cited === true).map(
    (is, at) => is || (!reason && changes[at] === true),
  );
  for (const [start, end] of rangesIn(show)) shown.fill(true, start, end);

  const leftOut = reason ? { reason, command } : null;
  return { commit, hunks: hunksOf(lines, shown), length: lines.length, leftOut };
}

function whyTooLarge(lines: DiffLine[], changed: number): string | undefined {
  if (changed > MOST_LINES) return `Left out: over ${MOST_LINES.toLocaleString("en")} lines changed.`;
  const characters = lines.reduce((sum, { text }) => sum + text.length, 0);
  return characters > MOST_CHARACTERS ? "Left out: its diff is over 1 MB." : undefined;
}

function rangesIn(show: string): number[][] {
  if (!/^(\d+-\d+(,\d+-\d+)*)?$/.test(show)) {
    throw new UsageError("The parameter show is not valid. It takes ranges such as 0-20,45-65.");
  }
  return show ? show.split(",").map((range) => range.split("-").map(Number)) : [];
}

/** For each line, whether it is one that `matters` or near one. */
function around(lines: DiffLine[], matters: (line: DiffLine) => boolean): boolean[] {
  const near = lines.map(() => false);
  for (const [index, line] of lines.entries()) {
    if (matters(line)) near.fill(true, Math.max(0, index - CONTEXT), index + CONTEXT + 1);
  }
  return near;
}

/** A number counts in the new file, unless it is far from any change there and that of a deleted line. */
function markCited(lines: DiffLine[], changes: boolean[], number: number): void {
  const index = lines.findIndex(({ after }) => after === number);
  const deleted = lines.find(({ kind, before }) => kind === "removed" && before === number);
  const line = changes[index] ? lines[index] : (deleted ?? lines[index]);
  if (line) line.cited = true;
}

/** A secret may span lines, and each of them must keep its number. */
function withoutSecrets(lines: DiffLine[]): DiffLine[] {
  const text = lines.map((line) => line.text).join("\n");
  let masked = "";
  let position = 0;
  for (const secret of secretsIn(text)) {
    const breaks = text.slice(secret.start, secret.end).replace(/[^\n]/g, "");
    masked += text.slice(position, secret.start) + maskFor(secret) + breaks;
    position = secret.end;
  }

  const texts = (masked + text.slice(position)).split("\n");
  return lines.map((line, index) => ({ ...line, text: texts[index] ?? "" }));
}

const KINDS: Record<string, DiffLine["kind"]> = { "+": "added", "-": "removed", "\\": "note" };

/** The lines of one file's patch, each with its numbers. */
export function linesOf(patch: string): DiffLine[] {
  return parsePatch(patch).flatMap((section) => section.hunks.flatMap(numbered));
}

function numbered({ oldStart, newStart, lines }: StructuredPatchHunk): DiffLine[] {
  let [before, after] = [oldStart, newStart];

  return lines.map((line) => {
    const kind = KINDS[line.charAt(0)] ?? "context";
    return {
      kind,
      before: kind === "context" || kind === "removed" ? before++ : null,
      after: kind === "context" || kind === "added" ? after++ : null,
      text: line.slice(1).replace(/\r$/, ""),
    };
  });
}

function hunksOf(lines: DiffLine[], shown: boolean[]): Hunk[] {
  const runs: Omit<Hunk, "header">[] = [];

  for (const [index, line] of lines.entries()) {
    if (!shown[index]) continue;

    // The patch of a file that is too large to read whole has gaps of its own.
    const previous = lines[index - 1]?.after;
    const follows = shown[index - 1] && !(previous && line.after && line.after > previous + 1);
    if (!follows) runs.push({ start: index, lines: [] });
    runs.at(-1)?.lines.push(shortened(line));
  }
  return runs.map((run) => ({
    ...run,
    header: `@@ -${rangeOf(run.lines, "before")} +${rangeOf(run.lines, "after")} @@`,
  }));
}

function shortened(line: DiffLine): DiffLine {
  const rest = line.text.length - LONGEST_LINE;
  if (rest <= 0) return line;
  return {
    ...line,
    text: `${line.text.slice(0, LONGEST_LINE)} [${rest.toLocaleString("en")} more characters]`,
  };
}

function rangeOf(lines: DiffLine[], side: "before" | "after"): string {
  const numbers = lines.flatMap((line) => line[side] ?? []);
  return `${numbers[0] ?? 0},${numbers.length}`;
}

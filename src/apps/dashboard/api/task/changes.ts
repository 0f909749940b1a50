import { parsePatch, type StructuredPatchHunk } from "diff";
import QuickLRU from "quick-lru";
import { Refusal } from "../../../../base/refusal.ts";
import { mask } from "../../../../base/secrets/mask.ts";
import { shellWord } from "../../../../base/shell-word.ts";
import { short } from "../../../../base/wording.ts";
import type { TaskName } from "../../../../commands/call/fields.ts";
import { readProject } from "../../../../desk/projects/project.ts";
import { readTask, taskName } from "../../../../desk/tasks/task.ts";
import { rememberTaskSecrets } from "../../../../engine/known-secrets.ts";
import { openKnownProject } from "../../../../engine/projects/projects.ts";
import { changeRangeOf } from "../../../../features/tasks/task-diff.ts";
import { type ChangedFile, changedFiles, filePatch } from "../../../../git/changes.ts";
import { resolveCommit, treeOf } from "../../../../git/repository.ts";
import type { Store } from "../../../../store/store.ts";
import { type Round, readHistory, type ShownFinding } from "./rounds.ts";

const FILES_IN_A_PAGE = 100;
const MOST_KILOBYTES = 512;
const MOST_LINES = 5000;
const SEE_LATEST = "Choose the latest version.";

/** A task's change as it stands, or as one of its rounds left it. */
interface TaskDiff {
  repository: string;
  /** 0 for the change as it stands. */
  round: number;
  base: string;
  commit: string;
  files: ChangedFile[];
  findings: PlacedFinding[];
}

/** Only a finding that was made on this very content can stand beside a line of it. */
export type PlacedFinding = ShownFinding & {
  round: number;
  place: "in-file" | "other-commit" | "outside";
};

export interface FileList extends Pick<TaskDiff, "round" | "base" | "commit" | "findings"> {
  files: ChangedFile[];
  total: number;
  added: number;
  removed: number;
  matching: number;
  page: number;
  pageSize: number;
}

export interface FileDiff {
  hunks: Hunk[];
  /** Why there are no hunks, and how else to see the change. */
  leftOut: { reason: string; command: string } | null;
}

export async function readChange(
  desk: Store,
  wanted: TaskName & { round?: number },
  env: NodeJS.ProcessEnv,
): Promise<TaskDiff> {
  const task = readTask(desk, wanted.project, wanted.id);
  const open = await openKnownProject(desk, readProject(desk, task.project), env);
  const { repository } = open.project;
  rememberTaskSecrets(desk, task, env);
  const rounds = readHistory(desk, task).runs.flatMap((run) => run.rounds);

  const { base, commit } = !wanted.round
    ? await changeRangeOf(desk, open, task)
    : await rangeOfRound(repository, rounds[wanted.round - 1], taskName(task));
  const [files, tree] = await Promise.all([
    filesBetween(repository, base, commit),
    treeOf(repository, commit),
  ]);

  // A landing makes a new commit, often of the very tree that was reviewed.
  const alike = new Set([commit, ...rounds.flatMap((round) => (round.tree === tree && round.commit) || [])]);
  const paths = new Set(files.map(({ path }) => path));
  const placeOf = (finding: ShownFinding): PlacedFinding["place"] => {
    if (finding.commit === null || !alike.has(finding.commit)) return "other-commit";
    return finding.file !== null && paths.has(finding.file) ? "in-file" : "outside";
  };

  const findings = rounds
    .flatMap(({ number, steps }) =>
      steps.flatMap((step) => step.findings).map((each) => ({ ...each, round: number })),
    )
    .map((finding) => ({ ...finding, place: placeOf(finding) }))
    .filter(({ place, round }) => place !== "other-commit" || round < (wanted.round || Infinity));
  return { repository, round: wanted.round ?? 0, base, commit, files, findings };
}

async function rangeOfRound(
  repository: string,
  round: Round | undefined,
  name: string,
): Promise<{ base: string; commit: string }> {
  if (!round?.base || !round.commit) {
    throw new Refusal("not-found", `No such round of ${name} left a commit.`, { hint: SEE_LATEST });
  }

  const commit = await resolveCommit(repository, round.commit);
  if (commit) return { base: round.base, commit };
  throw new Refusal(
    "not-found",
    `The commit of that round, ${short(round.commit)}, is no longer in ${repository}.`,
    { hint: SEE_LATEST },
  );
}

const remembered = new QuickLRU<string, ChangedFile[]>({ maxSize: 2 });

/** Counting lines reads every changed file, and what lies between two commits never changes. */
async function filesBetween(repository: string, base: string, commit: string): Promise<ChangedFile[]> {
  const key = `${base} ${commit}`;
  const files = remembered.get(key) ?? (await changedFiles(repository, base, commit));
  remembered.set(key, files);
  return files;
}

/** One page of the files whose paths hold `q`, those with findings first. */
export function listFiles(
  { round, base, commit, files, findings }: TaskDiff,
  { q = "", page: asked = 1 }: { q?: string; page?: number } = {},
): FileList {
  const commented = new Set(findings.filter(({ place }) => place === "in-file").map(({ file }) => file));
  const sought = q.trim().toLowerCase();
  const matching = files
    .filter(({ path }) => path.toLowerCase().includes(sought))
    .sort((one, other) => Number(commented.has(other.path)) - Number(commented.has(one.path)));
  const page = Math.max(1, Math.min(asked, Math.ceil(matching.length / FILES_IN_A_PAGE)));

  return {
    round,
    base,
    commit,
    findings,
    files: matching.slice((page - 1) * FILES_IN_A_PAGE, page * FILES_IN_A_PAGE),
    total: files.length,
    added: files.reduce((sum, file) => sum + file.added, 0),
    removed: files.reduce((sum, file) => sum + file.removed, 0),
    matching: matching.length,
    page,
    pageSize: FILES_IN_A_PAGE,
  };
}

export async function readFileDiff(
  { repository, base, commit, files }: TaskDiff,
  path: string,
): Promise<FileDiff> {
  const file = files.find((each) => each.path === path);
  if (!file) {
    throw new Refusal("not-found", `${path} is not among the files that ${short(commit)} changes.`, {
      hint: "Reload the page.",
    });
  }

  const command = `git --literal-pathspecs diff ${base.slice(0, 12)} ${commit.slice(0, 12)} -- ${shellWord(path)}`;
  const leftOut = (reason: string): FileDiff => ({ hunks: [], leftOut: { reason, command } });
  if (file.added + file.removed > MOST_LINES)
    return leftOut(`Left out: over ${MOST_LINES.toLocaleString("en")} lines changed.`);

  const patch = await filePatch(repository, { base, head: commit, path }, MOST_KILOBYTES * 1024);
  if (patch === undefined) return leftOut(`Left out: its diff is over ${MOST_KILOBYTES} kB.`);

  const hunks = hunksOf(mask(patch));
  if (hunks.length > 0) return { hunks, leftOut: null };
  if (/^Binary files /m.test(patch)) return leftOut("Left out: it is a binary file.");
  return leftOut(file.status === "modified" ? "Only its mode changed." : "The file is empty.");
}

export interface DiffLine {
  kind: "added" | "removed" | "context" | "note";
  before: number | null;
  after: number | null;
  text: string;
}

interface Hunk {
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

import QuickLRU from "quick-lru";
import { OBJECT_ID } from "../../../../base/names.ts";
import { Refusal } from "../../../../base/refusal.ts";
import { short } from "../../../../base/wording.ts";
import type { TaskName } from "../../../../commands/call/fields.ts";
import { readProject } from "../../../../desk/projects/project.ts";
import { describeEvidence, evidenceFor } from "../../../../desk/tasks/evidence.ts";
import { readTask, taskName } from "../../../../desk/tasks/task.ts";
import { rememberTaskSecrets } from "../../../../engine/known-secrets.ts";
import { openKnownProject } from "../../../../engine/projects/projects.ts";
import { candidateRangeOf, changeRangeOf } from "../../../../features/tasks/task-diff.ts";
import { changedOrRenamedFiles, type ShownFile } from "../../../../git/changes.ts";
import { gitList } from "../../../../git/git.ts";
import { isAncestor, mergeBase, resolveCommit, treeOf } from "../../../../git/repository.ts";
import type { Store } from "../../../../store/store.ts";
import { type Round, type RoundStep, readHistory, type ShownFinding } from "./rounds.ts";

const FILES_IN_A_PAGE = 100;
const SEE_LATEST = "Choose the latest version.";

interface Range {
  base: string;
  commit: string;
}

/** Without any of these, it is the change as it stands. */
interface Version {
  round?: number;
  candidate?: string;
  /** A commit of the task. Only what changed after it is shown. */
  since?: string;
}

export interface TaskDiff extends Range, Version {
  repository: string;
  /** 0 for the change as it stands. */
  round: number;
  files: ShownFile[];
  findings: PlacedFinding[];
  /** What the driver said at the end of the turn that made this commit. */
  closingWords: string | null;
  checks: Pick<RoundStep, "job" | "command" | "standing" | "verdict">[];
  /** What the experiments showed of this commit, in sentences. */
  evidence: string[];
  takesFeedback: boolean;
}

/** Only a finding that was made on this very content can stand beside a line of it. */
export type PlacedFinding = ShownFinding & {
  round: number;
  place: "in-file" | "other-commit" | "outside";
  /** The path as the reviewer wrote it, where `file` is the one in the diff. */
  written: string | null;
};

export interface FileList extends Omit<TaskDiff, "repository"> {
  total: number;
  added: number;
  removed: number;
  matching: number;
  page: number;
  pageSize: number;
}

export async function readChange(
  desk: Store,
  wanted: TaskName & Version,
  env: NodeJS.ProcessEnv,
): Promise<TaskDiff> {
  const { round = 0, candidate, since } = wanted;
  const task = readTask(desk, wanted.project, wanted.id);
  const open = await openKnownProject(desk, readProject(desk, task.project), env);
  const { repository } = open.project;
  rememberTaskSecrets(desk, task, env);
  const rounds = readHistory(desk, task).runs.flatMap((run) => run.rounds);

  const { base, commit } = await (candidate
    ? candidateRangeOf(desk, open, task, candidate)
    : round
      ? rangeOfRound(repository, rounds[round - 1], taskName(task))
      : changeRangeOf(desk, open, task));
  const [files, tree] = await Promise.all([
    since ? filesSince(repository, since, { base, commit }, rounds) : filesBetween(repository, base, commit),
    treeOf(repository, commit),
  ]);

  // A landing makes a new commit, often of the very tree that was reviewed.
  const upToHere = rounds.slice(0, round || undefined);
  const alike = upToHere.filter((each) => each.commit === commit || each.tree === tree);
  const past = candidate ? alike : upToHere;
  const maker = alike.at(-1) ?? (task.landed ? past.at(-1) : undefined);
  const stepsSoFar = past
    .filter(({ number }) => number <= (maker?.number ?? 0))
    .flatMap(({ steps }) => steps);
  const checks = maker?.steps.filter(({ isCheck }) => isCheck) ?? [];
  const experiments = evidenceFor(task, commit) ?? evidenceFor(task, maker?.commit);

  return {
    repository,
    round,
    candidate,
    since,
    base: since || base,
    commit,
    files,
    findings: await placeFindings({ repository, commit, files }, past, alike),
    closingWords: stepsSoFar.findLast(({ isTurn }) => isTurn)?.summary ?? null,
    checks: checks.map(({ job, command, standing, verdict }) => ({ job, command, standing, verdict })),
    evidence: experiments ? describeEvidence(experiments) : [],
    takesFeedback: !candidate && (task.status === "in_progress" || task.status === "review"),
  };
}

function pathsOf(file: ShownFile): string[] {
  return file.status === "renamed" ? [file.path, file.from] : [file.path];
}

/** Leaves out the files that changed only because the branch caught up with its target. */
async function filesSince(
  repository: string,
  since: string,
  { base, commit }: Range,
  rounds: Round[],
): Promise<ShownFile[]> {
  const isKnown =
    OBJECT_ID.test(since) &&
    (await resolveCommit(repository, since)) &&
    (rounds.some((round) => round.commit === since) || (await isAncestor(repository, since, commit)));
  if (!isKnown) {
    throw new Refusal("not-found", `${short(since)} is no earlier commit of this task.`, {
      hint: SEE_LATEST,
    });
  }

  const baseThen = (await mergeBase(repository, since, base)) ?? base;
  const [between, ...own] = await Promise.all([
    filesBetween(repository, since, commit),
    filesBetween(repository, baseThen, since),
    filesBetween(repository, base, commit),
  ]);
  const paths = new Set(own.flat().flatMap(pathsOf));
  return between.filter((file) => pathsOf(file).some((path) => paths.has(path)));
}

type Shown = Pick<TaskDiff, "repository" | "commit" | "files">;

async function placeFindings(shown: Shown, rounds: Round[], alike: Round[]): Promise<PlacedFinding[]> {
  const { repository, commit } = shown;
  const sameContent = new Set([commit, ...alike.map((round) => round.commit)]);
  const lastTurn = rounds.findLast(({ steps }) => steps.some(({ isTurn }) => isTurn))?.number ?? 0;
  const findings = rounds.flatMap(({ number, steps }) =>
    steps.flatMap((step) => step.findings).map((each) => ({ ...each, round: number, written: each.file })),
  );
  const inDiff = await pathsInDiff(shown, [...new Set(findings.flatMap(({ file }) => file ?? []))]);

  // After the driver's last turn only merges follow, and a file that they left alone keeps its lines.
  const mergedSince = new Map<string | null, Set<string>>();
  for (const { round, commit: reviewed } of findings) {
    if (round < lastTurn || !reviewed || sameContent.has(reviewed) || mergedSince.has(reviewed)) continue;
    if (!(await resolveCommit(repository, reviewed))) continue;
    mergedSince.set(reviewed, new Set((await filesBetween(repository, reviewed, commit)).flatMap(pathsOf)));
  }

  return findings.map((finding) => {
    const path = inDiff.get(finding.file ?? "");
    const stillHolds =
      (finding.commit !== null && sameContent.has(finding.commit)) ||
      mergedSince.get(finding.commit)?.has(path ?? finding.file ?? "") === false;
    const place = !stillHolds ? "other-commit" : path ? "in-file" : "outside";
    return { ...finding, file: path ?? finding.file, place };
  });
}

/** The changed file that each path means. Reviewers also write absolute paths, old names, and Git's `a/` and `b/`. */
export async function pathsInDiff(
  { repository, commit, files }: Shown,
  written: string[],
): Promise<Map<string, string | undefined>> {
  const changed = new Map(files.flatMap((file) => pathsOf(file).map((path) => [path, file.path] as const)));
  const readings = written.map((path) => {
    const parts = path.split("/");
    if (parts[0] === "") return parts.slice(1).map((_, index) => parts.slice(index + 1).join("/"));
    return [path, path.replace(/^[ab]\//, "")];
  });

  // A longer reading may be a file that did not change, and then that one is meant.
  const longer = readings
    .flatMap((paths) =>
      paths.slice(
        0,
        Math.max(
          0,
          paths.findIndex((path) => changed.has(path)),
        ),
      ),
    )
    .filter((path) => !path.includes("\0"))
    .map((path) => `:(literal)${path}`);
  const listing = ["ls-tree", "-z", "--name-only", "--full-tree", commit, "--", ...longer];
  const unchanged = new Set(longer.length > 0 ? await gitList(repository, listing) : []);

  return new Map(
    written.map((path, index) => {
      const meant = readings[index]?.find((each) => changed.has(each) || unchanged.has(each));
      return [path, changed.get(meant ?? "")];
    }),
  );
}

async function rangeOfRound(repository: string, round: Round | undefined, name: string): Promise<Range> {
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

const remembered = new QuickLRU<string, ShownFile[]>({ maxSize: 8 });

/** Counting lines reads every changed file, and what lies between two commits never changes. */
async function filesBetween(repository: string, base: string, commit: string): Promise<ShownFile[]> {
  const key = `${base} ${commit}`;
  const files = remembered.get(key) ?? (await changedOrRenamedFiles(repository, base, commit));
  remembered.set(key, files);
  return files;
}

/** One page of the files whose paths hold `q`, those with findings first. */
export function listFiles(
  { repository: _repository, files, ...change }: TaskDiff,
  { q = "", page: asked = 1 }: { q?: string; page?: number } = {},
): FileList {
  const { findings } = change;
  const commented = new Set(findings.filter(({ place }) => place === "in-file").map(({ file }) => file));
  const sought = q.trim().toLowerCase();
  const matching = files
    .filter(({ path }) => path.toLowerCase().includes(sought))
    .sort((one, other) => Number(commented.has(other.path)) - Number(commented.has(one.path)));
  const page = Math.max(1, Math.min(asked, Math.ceil(matching.length / FILES_IN_A_PAGE)));

  return {
    ...change,
    files: matching.slice((page - 1) * FILES_IN_A_PAGE, page * FILES_IN_A_PAGE),
    total: files.length,
    added: files.reduce((sum, file) => sum + file.added, 0),
    removed: files.reduce((sum, file) => sum + file.removed, 0),
    matching: matching.length,
    page,
    pageSize: FILES_IN_A_PAGE,
  };
}

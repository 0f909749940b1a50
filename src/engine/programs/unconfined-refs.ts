import { join } from "node:path";
import { unlessRefused } from "../../base/refusal.ts";
import { commandLine } from "../../base/shell-word.ts";
import { findProject } from "../../desk/projects/project.ts";
import { listSeats } from "../../desk/seats/seat.ts";
import { git } from "../../git/git.ts";
import { gitDirAt } from "../../git/layout.ts";
import { type ReflogEntry, readReflog, readRefs } from "../../git/ref-files.ts";
import { branchOfRef } from "../../git/repository.ts";
import { listWorktrees } from "../../git/worktree-list.ts";
import { namesIn, tryRead } from "../../store/files.ts";
import { requireSite } from "../records/run.ts";
import type { Work } from "../work.ts";

/** Something outside a job's worktree that is no longer as the job found it. */
export interface OutsideChange {
  what: string;
  /** A command that puts it back. */
  undo: string;
}

// Git does not record who moved a ref, but its reflog says how, and a job's commits are known.

export interface RefState {
  refs: Record<string, string>;
  stash: ReflogEntry[];
}

interface Move {
  ref: string;
  from: string | undefined;
  to: string | undefined;
}

const STASH = "refs/stash";
const UNWATCHED = /^refs\/(stash$|(deskmoot|heads\/deskmoot(-fleet)?|prefetch|bisect|rewritten|worktree)\/)/;
const MAKES_COMMIT = /^(commit|cherry-pick|revert|am)\b/;

/** How a branch moves when somebody works on it, and when Deskmoot lands on it. */
const ORDINARY_WORK =
  /^(deskmoot|commit|cherry-pick|revert|am|merge|pull|fetch|rebase|reset|branch: Created)\b/;

export async function readRefState(commonDir: string): Promise<RefState> {
  const refs = await readRefs(commonDir);
  return { refs, stash: refs[STASH] ? await readReflog(commonDir, STASH) : [] };
}

export async function refChanges(work: Work, commonDir: string, before: RefState): Promise<OutsideChange[]> {
  const after = await readRefState(commonDir);
  const moves = Object.keys({ ...before.refs, ...after.refs })
    .map((ref) => ({ ref, from: before.refs[ref], to: after.refs[ref] }))
    .filter(({ ref, from, to }) => from !== to && !UNWATCHED.test(ref))
    .filter(({ ref }) => ref !== `refs/heads/${ownPlace(work)?.branch}`);

  const changes = stashChanges(work, before.stash, after.stash);
  for (const move of moves) {
    const log = await readReflog(commonDir, move.ref);
    const start = log.findIndex(({ commit }) => commit === move.from);
    const subjects = (start < 0 ? log : log.slice(0, start)).map(({ subject }) => subject);
    if (await isJobs(work, commonDir, move, subjects)) changes.push(describe(work, move, start));
  }
  return changes;
}

function ownPlace({ job }: Work): { branch: string; worktree: string; target: string } | undefined {
  return job.place?.kind === "branch" ? job.place : undefined;
}

/** `subjects` are those of the ref's reflog since the job began. */
async function isJobs(work: Work, commonDir: string, move: Move, subjects: string[]): Promise<boolean> {
  const { ref, from, to } = move;
  if (ref.startsWith("refs/remotes/")) return subjects.includes("update by push") && isJobsPush(work, move);

  const branch = branchOfRef(ref);
  if (branch === undefined) return !(to && isFetched(commonDir, to));
  if (isTaskBranch(work, branch)) return subjects.some((subject) => subject.startsWith("branch: Reset"));
  if (to === undefined) return true;

  if (subjects.length > 0 && subjects.every((subject) => subject.startsWith("deskmoot"))) return false;
  if (from === undefined) return !(await wasCheckedOut(work, commonDir, branch));
  return !subjects.every((subject) => ORDINARY_WORK.test(subject)) || gainedJobsCommit(work, from, to);
}

/** Deskmoot makes, moves and deletes these for other runs at any time. */
function isTaskBranch(work: Work, branch: string): boolean {
  const { desk, run } = work;
  const project = unlessRefused(() => (run.project ? findProject(desk, run.project) : undefined));
  if (!project || branch === ownPlace(work)?.target) return false;

  const templates = Object.values(project.roles ?? {}).map((role) => /^(.+?)\{/.exec(role.branch)?.[1]);
  const prefixes = ["delivery/", "integration/", "integration-", project.branch_prefix, ...templates];
  return (
    prefixes.some((prefix) => prefix && branch.startsWith(prefix)) ||
    listSeats(desk, project.project).rows.some((seat) => seat.role === "driver" && seat.branch === branch)
  );
}

/** The user pushes what one of their branches holds. */
async function isJobsPush(work: Work, { ref, to = "" }: Move): Promise<boolean> {
  const own = ownPlace(work)?.branch;
  const pushedTo = ref.split("/").slice(3).join("/");
  if (pushedTo === own || (await jobsCommits(work)).includes(to)) return true;
  if (isTaskBranch(work, pushedTo)) return false;

  const args = ["for-each-ref", "--format=%(refname)", "--contains", to, "refs/heads"];
  const holders = (await git(requireSite(work.run).repository, args)).split("\n").map(branchOfRef);
  return !holders.some((branch) => branch && branch !== own && !isTaskBranch(work, branch));
}

function gitDirsOf(commonDir: string): string[] {
  const linked = join(commonDir, "worktrees");
  return [commonDir, ...namesIn(linked).map((name) => join(linked, name))];
}

function isFetched(commonDir: string, object: string): boolean {
  return gitDirsOf(commonDir).some((gitDir) => tryRead(join(gitDir, "FETCH_HEAD"))?.includes(object));
}

/** A job that switches to a new branch is put back on its own with its work, so that does no harm either. */
async function wasCheckedOut(work: Work, commonDir: string, branch: string): Promise<boolean> {
  const logs = await Promise.all(gitDirsOf(commonDir).map((gitDir) => readReflog(gitDir, "HEAD")));
  if (
    logs.flat().some(({ subject }) => subject.startsWith("checkout:") && subject.endsWith(` to ${branch}`))
  ) {
    return true;
  }
  return (await listWorktrees(requireSite(work.run).repository)).some((each) => each.branch === branch);
}

async function jobsCommits(work: Work): Promise<string[]> {
  const place = ownPlace(work);
  const gitDir = place && gitDirAt(place.worktree);
  const log = gitDir ? await readReflog(gitDir, "HEAD") : [];
  return log.filter(({ subject }) => MAKES_COMMIT.test(subject)).map(({ commit }) => commit);
}

async function gainedJobsCommit(work: Work, from: string, to: string): Promise<boolean> {
  const made = await jobsCommits(work);
  if (made.length === 0) return false;

  const gained = await git(requireSite(work.run).repository, ["rev-list", `${from}..${to}`, "--"]);
  return made.some((commit) => gained.includes(commit));
}

function gitCommand(work: Work, ...args: string[]): string {
  return commandLine("git", "-C", requireSite(work.run).repository, ...args);
}

function describe(work: Work, { ref, from, to }: Move, loggedMoves: number): OutsideChange {
  const [, remote, branch] = /^refs\/remotes\/([^/]+)\/(.+)$/.exec(ref) ?? [];
  if (remote) {
    const lease = `--force-with-lease=${branch}:${to}`;
    const undo = gitCommand(work, "push", lease, remote, `${from ?? ""}:refs/heads/${branch}`);
    return { what: `${to?.slice(0, 7)} was pushed to ${remote}/${branch}`, undo };
  }

  if (!from) return { what: `${ref} was created`, undo: gitCommand(work, "update-ref", "-d", ref) };

  // Left in the reflog, the job's commits would look to the gate like ones that the target dropped on purpose.
  const entries = Array.from({ length: loggedMoves }, (_, index) => `${ref}@{${loggedMoves - index}}`);
  const forget =
    entries.length > 0 ? ` && ${gitCommand(work, "reflog", "delete", "--rewrite", ...entries)}` : "";
  return {
    what: to ? `${ref} moved from ${from.slice(0, 7)} to ${to.slice(0, 7)}` : `${ref} was deleted`,
    undo: gitCommand(work, "update-ref", "-m", "deskmoot: undo", ref, from, to ?? "") + forget,
  };
}

function stashChanges(work: Work, before: ReflogEntry[], after: ReflogEntry[]): OutsideChange[] {
  const isNotIn = (entries: ReflogEntry[], { commit }: ReflogEntry): boolean =>
    entries.every((entry) => entry.commit !== commit);
  const madeHere = `n ${ownPlace(work)?.branch ?? "(no branch)"}: `;

  const taken = before
    .filter((entry) => isNotIn(after, entry))
    .map(({ commit, subject }) => ({
      what: `the stash lost "${subject}"`,
      undo: gitCommand(work, "stash", "store", "-m", subject, commit),
    }));
  const left = after.flatMap((entry, index) => {
    if (!isNotIn(before, entry) || !entry.subject.includes(madeHere)) return [];
    return {
      what: `the stash gained "${entry.subject}"`,
      undo: gitCommand(work, "stash", "drop", `${index}`),
    };
  });
  // In this order no command shifts the entry that a later one names.
  return [...left.reverse(), ...taken.reverse()];
}

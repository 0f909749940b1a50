import { lstatSync } from "node:fs";
import { prefixesOf } from "../../base/paths.ts";
import { DESK_ENTRIES } from "../../desk/locate.ts";
import { commitTree, readAuthorship } from "../../git/authorship.ts";
import { type GitOptions, git, gitList, nulEnded } from "../../git/git.ts";
import { mergeBase, resolveCommit, treeOf } from "../../git/repository.ts";
import {
  changesOfCommits,
  editTree,
  isFile,
  stageChanges,
  type TreeChange,
  treeChangesBetween,
} from "../../git/trees.ts";
import { tryStat } from "../../store/files.ts";
import { foldCase } from "../../store/letter-case.ts";
import type { Lock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";

const MOST_NAMED = 3;

const BARRED_NAMES = new Set(["", ".", "..", ".git", "git~1", ".deskmoot"]);
const LOCAL_FOLDERS = /^\.atdd-flow\/pi-(runtime|inbox)(\/|$)/;
const HALF_WRITTEN = /(^|\/)\.[^/]*\.tmp$/;

/** A Desk whose repository lock is held. */
export interface LockedDesk {
  desk: Store;
  lock: Lock;
  /** A folder for files that are of no use after this sync. */
  scratch: string;
}

/** Commits what commands and people have written, and gives the branch's tip. */
export async function commitRecords(locked: LockedDesk): Promise<string> {
  const { desk } = locked;
  const look = [
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "--untracked-files=all",
    "--",
    ...DESK_ENTRIES,
  ];
  const paths = (await gitList(desk.root, look))
    .map((line) => line.slice(3))
    .filter((path) => isSyncedPath(path) && !isLinked(desk, path));

  const tip = await resolveCommit(desk.root, "HEAD");
  if (tip && paths.length === 0) return tip;

  const subject = paths.length <= MOST_NAMED ? paths.join(", ") : `${paths.length} files`;
  return commitPaths(locked, { paths, tip, message: `Save ${subject}` });
}

/** Commits these paths as they are on disk. Whatever else a person has staged stays staged. */
export async function commitPaths(
  locked: LockedDesk,
  { paths, tip, merging, message }: { paths: string[]; tip?: string; merging?: string; message: string },
): Promise<string> {
  const { desk, lock, scratch } = locked;
  const input = nulEnded(paths);
  const add = (options: GitOptions): Promise<string> =>
    git(desk.root, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], {
      ...options,
      input,
    });

  const tree = await editTree(desk.root, { commit: tip, scratch }, add);
  await add({ lock });
  if (tip && !merging && tree === (await treeOf(desk.root, tip))) return tip;

  const commit = await makeCommit(desk, tree, [tip, merging], message);
  await moveHead(locked, { from: tip, to: commit, reason: merging ? "sync" : "commit" });
  return commit;
}

/**
 * A commit made by hand, or under an edited .gitignore, may hold what must stay here, and a push sends all
 * history. Then the unpushed commits become one without it; the reflog keeps them.
 */
export async function withoutLocalFiles(
  locked: LockedDesk,
  tip: string,
  pushed: string | undefined,
): Promise<string> {
  const { desk, lock, scratch } = locked;
  const unpushed = await changesOfCommits(desk.root, tip, pushed);
  if (unpushed.every((change) => !change.after || isSyncedChange(change))) return tip;

  const base = pushed && (await mergeBase(desk.root, tip, pushed));
  const changes = await treeChangesBetween(desk.root, base, tip);
  const kept = changes.filter((change) => isSyncedChange(change) && !isLinked(desk, change.path));
  const tree = await editTree(desk.root, { commit: base, scratch }, (index) =>
    stageChanges(desk.root, kept, index),
  );

  const commit = await makeCommit(desk, tree, [base], "Save the Desk without this machine's own files");
  await stageChanges(desk.root, await treeChangesBetween(desk.root, tip, commit), { lock });
  await moveHead(locked, { from: tip, to: commit, reason: "sync" });
  return commit;
}

/** Unsigned, like every commit of the Desk: nobody is there to give a passphrase. */
export async function makeCommit(
  desk: Store,
  tree: string,
  parents: (string | undefined)[],
  message: string,
): Promise<string> {
  const { config } = await readAuthorship(desk.root);
  const present = parents.filter((parent) => parent !== undefined);
  return commitTree(desk.root, { tree, parents: present, message }, { config, signs: false });
}

/** The reason goes to the reflog, where mail's look for arrivals passes over a `commit`. */
export async function moveHead(
  { desk, lock }: LockedDesk,
  { from = "", to, reason }: { from?: string; to: string; reason: "commit" | "sync" },
): Promise<void> {
  await git(desk.root, ["update-ref", "-m", `${reason}: deskmoot sync`, "HEAD", to, from], { lock });
}

/** What may pass between machines, in either direction. No ignore file has a say, as those can be edited. */
export function isSyncedPath(path: string): boolean {
  // As macOS compares names: it also passes over some invisible characters.
  const folded = foldCase(path).replace(/\p{Cf}/gu, "");
  if (LOCAL_FOLDERS.test(folded) || HALF_WRITTEN.test(folded)) return false;
  return !folded.split(/[/\\]/).some((name) => BARRED_NAMES.has(name));
}

export function isSyncedChange({ path, after }: TreeChange): boolean {
  return isSyncedPath(path) && (after === undefined || isFile(after));
}

/** Whether the path is, or lies behind, a symbolic link here, and so may lead anywhere. */
export function isLinked(desk: Store, path: string): boolean {
  return prefixesOf(path).some((each) => tryStat(desk.path(each), lstatSync)?.isSymbolicLink());
}

import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { makeScratchFolder } from "../store/scratch.ts";
import { commitTree, readAuthorship } from "./authorship.ts";
import type { GitOptions } from "./git.ts";
import { git, gitLine, gitList, listOfCommits } from "./git.ts";
import { worktreeGitDir } from "./layout.ts";

// Reading and building trees, with no change to any worktree or its index.

export interface TreeEntry {
  mode: string;
  id: string;
}

/** A side is undefined where the path does not exist. */
export interface TreeChange {
  path: string;
  before?: TreeEntry;
  after?: TreeEntry;
}

export const PLAIN_MODE = "100644";
export const EXECUTABLE_MODE = "100755";

const RAW = ["-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"];

/** As against a symbolic link or a submodule. */
export function isFile({ mode }: TreeEntry): boolean {
  return mode.startsWith("100");
}

/** With no `from`, everything in `to` is new. */
export async function treeChangesBetween(
  repo: string,
  from: string | undefined,
  to: string,
): Promise<TreeChange[]> {
  const start = from ?? (await gitLine(repo, ["hash-object", "-t", "tree", "--stdin"], { input: "" }));
  return parseChanges(await listOfCommits(repo, ["diff-tree", ...RAW, start, to], [start, to]));
}

/** What each commit of `tip` that `known` lacks changed, against each of its parents. */
export async function changesOfCommits(repo: string, tip: string, known?: string): Promise<TreeChange[]> {
  const input = await git(repo, ["rev-list", tip, ...(known ? [`^${known}`] : []), "--"]);
  const args = ["diff-tree", ...RAW, "--stdin", "--root", "-m", "--no-commit-id"];
  return parseChanges(await gitList(repo, args, { input }));
}

function parseChanges(fields: string[]): TreeChange[] {
  const entry = (mode = "", id = ""): TreeEntry | undefined =>
    Number(mode) === 0 ? undefined : { mode, id };
  const changes: TreeChange[] = [];
  for (let at = 0; at < fields.length; at += 2) {
    const [oldMode, newMode, oldId, newId] = (fields[at] ?? "").slice(1).split(" ");
    changes.push({ path: fields[at + 1] ?? "", before: entry(oldMode, oldId), after: entry(newMode, newId) });
  }
  return changes;
}

export async function stageChanges(repo: string, changes: TreeChange[], options: GitOptions): Promise<void> {
  const lines = changes.map(({ path, before, after }) =>
    after ? `${after.mode} ${after.id}\t${path}\0` : `0 ${before?.id}\t${path}\0`,
  );
  await git(repo, ["update-index", "-z", "--index-info"], { ...options, input: lines.join("") });
}

/** The tree of `commit`, or the empty one, after `edit` has worked on an index of it under `scratch`. */
export async function editTree(
  repo: string,
  { commit, scratch }: { commit: string | undefined; scratch: string },
  edit: (index: GitOptions) => Promise<unknown>,
): Promise<string> {
  const index = { indexFile: join(freshFolder(scratch), "index") };
  if (commit) await git(repo, ["read-tree", commit], index);
  await edit(index);
  return gitLine(repo, ["write-tree"], index);
}

export type ReadBlob = (entry: TreeEntry | undefined) => Buffer | undefined;

/** Unpacks the blobs under `scratch` in one go, and gives a way to read the bytes of each that is a file. */
export async function unpackBlobs(
  repo: string,
  entries: (TreeEntry | undefined)[],
  scratch: string,
): Promise<ReadBlob> {
  const folder = freshFolder(scratch);
  const changes = entries.flatMap((entry) =>
    entry && isFile(entry) ? { path: entry.id, after: { mode: PLAIN_MODE, id: entry.id } } : [],
  );
  if (changes.length > 0) {
    // Each is named by its id, so no name or mode of the tree decides where or what is written.
    const index = { indexFile: join(folder, "index"), config: ["core.autocrlf=false"] };
    await stageChanges(repo, changes, index);
    await git(repo, [`--work-tree=${folder}`, "checkout-index", "--all"], index);
  }
  return (entry) => (entry && isFile(entry) ? readFileSync(join(folder, entry.id)) : undefined);
}

export function writeBlob(repo: string, text: string): Promise<string> {
  return gitLine(repo, ["hash-object", "-w", "--stdin"], { input: text });
}

function freshFolder(parent: string): string {
  mkdirSync(parent, { recursive: true });
  return mkdtempSync(join(parent, "step-"));
}

/**
 * A commit on top of `head` with the checkout's files as they are, untracked ones too. No branch holds it, and
 * the checkout and its index stay untouched. `leaveOut` are paths from the top of the checkout.
 */
export async function snapshotCheckout(checkout: string, head: string, leaveOut: string[]): Promise<string> {
  const folder = makeScratchFolder();
  const options = {
    indexFile: join(folder, "index"),
    config: ["core.splitIndex=false", "core.safecrlf=false"],
  };
  try {
    // Git compares each file's time with the index's own, to tell whether it must read that file again.
    const index = join(await worktreeGitDir(checkout), "index");
    if (existsSync(index)) cpSync(index, options.indexFile, { preserveTimestamps: true });

    await git(checkout, ["add", "--all"], options);
    if (leaveOut.length > 0) {
      const paths = leaveOut.map((path) => `:(literal)${path}`);
      await git(checkout, ["reset", "--quiet", head, "--", ...paths], options);
    }

    const tree = await gitLine(checkout, ["write-tree"], options);
    const authorship = { ...(await readAuthorship(checkout)), signs: false };
    return await commitTree(checkout, { tree, parents: [head], message: "Uncommitted changes" }, authorship);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Lock } from "../store/lock.ts";
import { makeScratchFolder } from "../store/scratch.ts";
import { commitTree, readAuthorship } from "./authorship.ts";
import { git, gitFailure, gitLine, gitList, tryGit } from "./git.ts";
import { forgetMerge, isMergeNoted, noteMerge, undoHalfMerge } from "./half-merge.ts";
import { READING_LARGE_BLOBS } from "./large-objects.ts";
import { readGitFile, worktreeGitDir } from "./layout.ts";
import { withWorktreeLock } from "./locks.ts";
import { pathspecsFor } from "./merged.ts";
import { readSymbolicRef } from "./ref-files.ts";
import { branchOfRef, findRepository } from "./repository.ts";
import { hasSubmodules, updateSubmodules } from "./submodules.ts";

/** Makes one new commit on top of `onto`, touching no worktree and no branch. */
export async function buildMerge(
  repo: string,
  { onto, head, message, squash }: { onto: string; head: string; message: string; squash?: boolean },
): Promise<{ commit: string; tree: string } | { conflicts: string[] }> {
  const [merged, authorship] = await Promise.all([mergeTrees(repo, onto, head), readAuthorship(repo)]);
  if ("conflicts" in merged) return merged;

  const { tree } = merged;
  const parents = squash ? [onto] : [onto, head];
  return { commit: await commitTree(repo, { tree, parents, message }, authorship), tree };
}

/** The tree that a merge of two commits would have. */
export async function mergeTrees(
  repo: string,
  onto: string,
  head: string,
): Promise<{ tree: string } | { conflicts: string[] }> {
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", onto, head];
  const result = await tryGit(repo, args);

  const [tree, ...conflicts] = result.stdout.split("\0").filter(Boolean);
  if (!tree || result.status > 1) throw await gitFailure(repo, args, result);
  return result.status === 1 ? { conflicts } : { tree };
}

/** Merges without committing, and gives the conflicted paths. A merge already under way is left as it is. */
export function beginMerge(worktree: string, commit: string): Promise<string[]> {
  return withWorktreeLock(worktree, async (lock) => {
    const gitDir = await worktreeGitDir(worktree);
    if (!readGitFile(gitDir, "MERGE_HEAD")) {
      if (isMergeNoted(gitDir)) await git(worktree, ["reset", "--quiet"], { lock });
      await undoHalfMerge(worktree, lock);
      await noteMergeOf(worktree, commit);
    }
    const conflicts = await mergeInto(worktree, commit, lock);
    await forgetMerge(worktree);
    return conflicts;
  });
}

/** Under these two names, the tree has the very conflict markers that `git merge` writes. */
async function noteMergeOf(worktree: string, commit: string): Promise<void> {
  const [head, { stdout }] = await Promise.all([
    gitLine(worktree, ["rev-parse", "HEAD"]),
    tryGit(worktree, ["merge-tree", "--write-tree", "HEAD", commit]),
  ]);
  const [tree] = stdout.split("\n");
  if (tree) await noteMerge(worktree, head, tree);
}

export async function mergeInto(worktree: string, commit: string, lock: Lock): Promise<string[]> {
  const gitDir = await worktreeGitDir(worktree);
  if (readGitFile(gitDir, "MERGE_HEAD")) {
    const marked = await markedFiles(worktree, ["HEAD", "MERGE_HEAD"]);
    return [...new Set([...(await unmergedFiles(worktree)), ...marked])];
  }

  const branch = branchOfRef(await readSymbolicRef(gitDir));
  const config = [...(await readAuthorship(worktree)).config, ...plainMergeSettings(branch)];
  const args = ["merge", "--quiet", "--no-commit", "--no-ff", "--end-of-options", commit];
  const result = await tryGit(worktree, args, { lock, config });
  if (result.status !== 0 && !readGitFile(gitDir, "MERGE_HEAD"))
    throw await gitFailure(worktree, args, result);

  // A submodule left at its old commit would be committed as a step back.
  if (hasSubmodules(worktree)) {
    await updateSubmodules(worktree, (await findRepository(worktree))?.primary ?? worktree, lock);
  }
  return result.status === 0 ? [] : unmergedFiles(worktree);
}

/** Turns off the settings that would make `git merge` stash, squash or replay an old resolution. */
export function plainMergeSettings(branch: string | undefined): string[] {
  const settings = ["merge.autoStash=false", "merge.verifySignatures=false", "rerere.enabled=false"];
  // `-c` cannot name a setting that holds "=".
  return branch && !branch.includes("=") ? [...settings, `branch.${branch}.mergeOptions=`] : settings;
}

/** The files with conflict markers that none of `sides` has, so that a file about markers is no conflict. */
export async function markedFiles(worktree: string, sides: string[]): Promise<string[]> {
  const changedFromAll = async (options: string[], pathspecs: string[] = []): Promise<string[]> => {
    const search = ["diff-index", "--name-only", "--ignore-submodules", "-z", ...options];
    const [first = [], ...others] = await Promise.all(
      sides.map((side) =>
        gitList(worktree, [...search, side, "--", ...pathspecs], { config: [READING_LARGE_BLOBS] }),
      ),
    );
    return first.filter((path) => others.every((paths) => paths.includes(path)));
  };

  // Git holds in memory each file that it searches, so it gets only those that can have new markers.
  const changed = await changedFromAll([]);
  if (changed.length === 0) return [];
  const inAll = await changedFromAll(["-G^(<<<<<<<|>>>>>>>) "], pathspecsFor(changed));
  if (inAll.length === 0) return [];

  // The search above also finds a file whose markers were taken out.
  const grep = ["grep", "-lzE", "--no-color", "^(<<<<<<<|>>>>>>>) ", "--"];
  const { stdout } = await tryGit(worktree, [...grep, ...inAll.map((path) => `:(literal)${path}`)]);
  return [...new Set(stdout.split("\0").slice(0, -1))];
}

async function unmergedFiles(worktree: string): Promise<string[]> {
  const entries = await gitList(worktree, ["ls-files", "--unmerged", "-z"]);
  return [...new Set(entries.map((entry) => entry.slice(entry.indexOf("\t") + 1)))];
}

/** A three-way merge of texts, line by line. Where the two changes clash, `ours` stands. */
export async function mergeText(
  versions: Record<"ours" | "base" | "theirs", string>,
): Promise<{ text: string; clashed: boolean }> {
  const folder = makeScratchFolder();
  try {
    for (const [name, text] of Object.entries(versions)) writeFileSync(join(folder, name), text);

    const files = ["ours", "base", "theirs"];
    const plain = await tryGit(folder, ["merge-file", "--stdout", ...files]);
    if (plain.status === 0) return { text: plain.stdout, clashed: false };
    return { text: await git(folder, ["merge-file", "--stdout", "--ours", ...files]), clashed: true };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

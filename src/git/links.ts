import { readlinkSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isWithin, realPath } from "../base/paths.ts";
import { unlessSystemError } from "../base/refusal.ts";
import { git, nulEnded } from "./git.ts";
import { filesOfHead } from "./repository.ts";
import { listWorktrees } from "./worktree-list.ts";

const LINK_MODE = "120000";

/** The symbolic links that the worktree's commit holds. */
export async function trackedLinks(worktree: string): Promise<string[]> {
  return (await filesOfHead(worktree)).filter(({ mode }) => mode === LINK_MODE).map(({ path }) => path);
}

/**
 * Leaves each committed link into one of `folders`, or into another checkout of the repository, dangling, as it
 * would in a clone on any other machine. Git is told to overlook that.
 */
export async function cutLinksInto(worktree: string, folders: string[]): Promise<void> {
  const links = await trackedLinks(worktree);
  if (links.length === 0) return;

  const own = realPath(worktree);
  const checkouts = (await listWorktrees(worktree)).slice(1).map(({ path }) => path);
  const barred = [...folders, ...checkouts].map(realPath);

  const cut = links.filter((link) => {
    // Where `core.symlinks` is off, a link is a plain file.
    const text = unlessSystemError(() => readlinkSync(join(own, link)));
    if (text === undefined) return false;

    const target = realPath(resolve(own, dirname(link), text));
    if (isWithin(own, target) || !barred.some((folder) => isWithin(folder, target))) return false;
    rmSync(join(own, link));
    symlinkSync(join("/not-in-this-commit", target), join(own, link));
    return true;
  });
  if (cut.length === 0) return;
  await git(worktree, ["update-index", "--skip-worktree", "-z", "--stdin"], { input: nulEnded(cut) });
}

import { uncommittedPaths, untrackedPaths } from "../../git/status.ts";

/** Whether any file that Git tracks differs from the commit. */
export async function hasTrackedEdits(worktree: string): Promise<boolean> {
  const [uncommitted, untracked] = await Promise.all([uncommittedPaths(worktree), untrackedPaths(worktree)]);
  const isUntracked = (path: string): boolean =>
    untracked.some((each) => (each.endsWith("/") ? path.startsWith(each) : path === each));
  return !uncommitted.every(isUntracked);
}

import { uncommittedPaths, untrackedPaths } from "../../git/status.ts";

/** The files that Git tracks and that differ from the commit. */
export async function trackedEdits(worktree: string): Promise<string[]> {
  const [uncommitted, untracked] = await Promise.all([uncommittedPaths(worktree), untrackedPaths(worktree)]);
  return uncommitted.filter((path) => !isAmong(path, untracked));
}

export async function editedSince(worktree: string, edited: string[]): Promise<string[]> {
  const known = new Set(edited);
  return (await trackedEdits(worktree)).filter((path) => !known.has(path));
}

/** An entry that ends in a slash stands for all that is in that folder. */
export function isAmong(path: string, entries: string[]): boolean {
  return entries.some((entry) => (entry.endsWith("/") ? path.startsWith(entry) : path === entry));
}

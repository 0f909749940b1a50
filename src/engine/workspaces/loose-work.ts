import { hasWorktree, loosePaths } from "./writer.ts";

/** The uncommitted paths of a worktree, which may have been removed. */
export async function looseWorkIn(repository: string, worktree: string | undefined): Promise<string[]> {
  return worktree && (await hasWorktree(repository, worktree)) ? loosePaths(worktree) : [];
}

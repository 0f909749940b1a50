import { tryGit } from "../../../git/git.ts";

/** Short, since `git gc` may take a commit that no ref holds. */
const TRUSTED_MS = 10_000;

/** A run's jobs mostly name the same commits, one after another. */
let lastSeen: { what: string; at: number } | undefined;

/** Whether the clone has these commits with all their files. */
export async function hasWhole(repository: string, commits: string[]): Promise<boolean> {
  const what = [repository, ...commits].join("\0");
  if (lastSeen?.what === what && performance.now() - lastSeen.at < TRUSTED_MS) return true;

  // A fetch that was killed may have left a commit without its files, so Git walks all that no ref holds.
  const walk = ["rev-list", "--quiet", "--objects", ...commits, "--not", "--all", "--"];
  const isWhole = (await tryGit(repository, walk)).status === 0;
  if (isWhole) lastSeen = { what, at: performance.now() };
  return isWhole;
}

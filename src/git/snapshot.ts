import { lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import { prefixesOf } from "../base/paths.ts";
import { unlessSystemError } from "../base/refusal.ts";
import { makeScratchFolder } from "../store/scratch.ts";
import { git, gitLine, nulEnded } from "./git.ts";

/**
 * The tree that a commit of these paths would have. It is made in an index of its own, takes no lock and starts
 * no hook, so whoever is at work in the worktree notices nothing.
 */
export async function snapshotTree(worktree: string, paths: string[]): Promise<string> {
  const statsOf = (path: string) => unlessSystemError(() => lstatSync(join(worktree, path)));
  const isGone = (path: string): boolean =>
    !statsOf(path) || prefixesOf(path).some((prefix) => prefix !== path && !statsOf(prefix)?.isDirectory());
  // A folder here is a repository of its own, which Git must not enter, or has its files listed too.
  const files = paths.filter((path) => !path.endsWith("/") && !statsOf(path)?.isDirectory());
  const gone = new Set(files.filter(isGone));

  const folder = makeScratchFolder();
  const options = {
    indexFile: join(folder, "index"),
    config: ["core.splitIndex=false", "core.safecrlf=false"],
  };
  const update = (flags: string[], items: Iterable<string>): Promise<string> =>
    git(worktree, ["update-index", ...flags, "-z", "--stdin"], { ...options, input: nulEnded(items) });
  try {
    await git(worktree, ["read-tree", "HEAD"], options);
    if (gone.size > 0) await update(["--force-remove"], gone);
    await update(
      ["--add", "--remove", "--replace"],
      files.filter((path) => !gone.has(path)),
    );
    return await gitLine(worktree, ["write-tree"], options);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

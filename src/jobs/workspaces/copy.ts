import { cpSync, existsSync, lstatSync, realpathSync, rmSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { untrackedPaths } from "../../git/status.ts";
import type { Site } from "../root.ts";
import type { Work } from "../work.ts";

/** Brings the untracked files that `copy` names from the user's checkout, and gives their paths. */
export async function copyNamedFiles(work: Work, site: Site, worktree: string): Promise<string[]> {
  const copied: string[] = [];

  for (const pattern of site.copy) {
    const source = existsSync(site.checkout) ? site.checkout : site.repository;
    const paths = await untrackedPaths(source, { pathspecs: [pattern] });
    if (paths.length === 0) work.notice(`copy: ${source} has no untracked or ignored file ${pattern}.`);

    for (const path of paths) {
      const destination = join(worktree, path.replace(/\/$/, ""));
      if (!staysInside(worktree, dirname(destination))) continue;

      // Removed first, since the branch may hold a link of that name which leads anywhere.
      rmSync(destination, { recursive: true, force: true });
      cpSync(join(source, path), destination, { recursive: true, dereference: true });
      copied.push(path);
    }
  }
  return copied;
}

function staysInside(worktree: string, folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  if (!stats) return staysInside(worktree, dirname(folder));
  return existsSync(folder) && (realpathSync(folder) + sep).startsWith(realpathSync(worktree) + sep);
}

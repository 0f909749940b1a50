import { cpSync, existsSync, lstatSync, realpathSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { untrackedPaths } from "../../git/status.ts";
import { isWithin } from "../../store/paths.ts";
import type { Work } from "../engine/work.ts";
import type { Site } from "../records/root.ts";

/** The untracked files of the user's checkout that `copy` names, and that the worktree can take. */
export async function findNamedFiles(work: Work, site: Site, worktree: string): Promise<string[]> {
  const source = sourceOf(site);
  const named: string[] = [];

  for (const pattern of site.copy) {
    const paths = await untrackedPaths(source, { pathspecs: [pattern] });
    if (paths.length === 0) work.notice(`copy: ${source} has no untracked or ignored file ${pattern}.`);
    named.push(...paths.filter((path) => staysInside(worktree, dirname(join(worktree, path)))));
  }
  return named;
}

export function copyFiles(site: Site, paths: string[], worktree: string): void {
  for (const path of paths) {
    const destination = join(worktree, path.replace(/\/$/, ""));
    // Removed first, since the branch may hold a link of that name which leads anywhere.
    rmSync(destination, { recursive: true, force: true });
    cpSync(join(sourceOf(site), path), destination, { recursive: true, dereference: true });
  }
}

function sourceOf({ checkout, repository }: Site): string {
  return existsSync(checkout) ? checkout : repository;
}

function staysInside(worktree: string, folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  if (!stats) return staysInside(worktree, dirname(folder));
  return existsSync(folder) && isWithin(realpathSync(worktree), realpathSync(folder));
}

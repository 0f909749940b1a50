import { join } from "node:path";
import { realPath } from "../../base/paths.ts";
import type { Project } from "../../desk/projects/project.ts";
import { withRepositoryLock } from "../../git/locks.ts";
import { isOrphan, listWorktreeRegistrations, lostRegistration, relink } from "../../git/registrations.ts";
import { namesIn } from "../../store/files.ts";

/** A worktree that has lost its repository. */
export interface Orphan {
  path: string;
  /** The repository was moved, and still knows it. Otherwise it belonged to an earlier clone. */
  canRelink: boolean;
}

export function orphansIn(folder: string): string[] {
  return namesIn(folder)
    .map((name) => join(folder, name))
    .filter(isOrphan);
}

export async function findOrphans({ repository, worktree_root }: Project): Promise<Orphan[]> {
  if (!repository) return [];
  const registered = (await listWorktreeRegistrations(repository)).map(({ path }) => path).filter(isOrphan);
  const paths = new Set([...registered, ...(worktree_root ? orphansIn(realPath(worktree_root)) : [])]);

  const orphans: Orphan[] = [];
  for (const path of paths) {
    orphans.push({ path, canRelink: (await lostRegistration(repository, path)) !== undefined });
  }
  return orphans;
}

/** Links the worktrees of a moved repository to it again, with all that is uncommitted in them. */
export async function repairLinks(project: Project): Promise<void> {
  const { repository } = project;
  for (const { path, canRelink } of await findOrphans(project)) {
    if (repository && canRelink) await withRepositoryLock(repository, () => relink(repository, path));
  }
}

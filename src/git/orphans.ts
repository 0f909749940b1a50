import { existsSync, lstatSync, renameSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { realPath } from "../base/paths.ts";
import { unlessSystemError } from "../base/refusal.ts";
import { tryStat } from "../store/files.ts";
import { writeWhole } from "../store/write.ts";
import { git } from "./git.ts";
import { gitDirAt, readGitFile } from "./layout.ts";
import { listRegistrations, type WorktreeRegistration } from "./registrations.ts";
import { declaredSubmodules } from "./submodules.ts";

// A linked worktree names its repository by an absolute path. Moving that, or cloning it anew, orphans the worktree.

/** Whether the folder was a linked worktree, and the Git folder that it names is gone or now serves another. */
export function isOrphan(folder: string): boolean {
  const gitDir = unlessSystemError(() => gitDirAt(folder));
  if (!gitDir || basename(dirname(gitDir)) !== "worktrees") return false;
  if (!existsSync(gitDir)) return true;

  const back = readGitFile(gitDir, "gitdir");
  const served = back && dirname(resolve(gitDir, back));
  return !!served && existsSync(served) && realPath(served) !== realPath(folder);
}

/** The record that the repository still has of an orphan, which shows that it was moved and not cloned anew. */
export async function lostRegistration(
  repo: string,
  folder: string,
): Promise<WorktreeRegistration | undefined> {
  if (!isOrphan(folder)) return undefined;
  const name = basename(gitDirAt(folder) ?? "");
  // The folder may have been moved along with the repository.
  return (await listRegistrations(repo)).find(
    ({ gitDir, path }) => basename(gitDir) === name && (path === realPath(folder) || !existsSync(path)),
  );
}

/**
 * Links an orphan to its moved repository again. `git worktree repair` would skip its submodules, and in a copy
 * of a repository it takes over the worktrees of the original. The caller holds the repository's lock.
 */
export async function relink(repo: string, folder: string): Promise<void> {
  const registration = await lostRegistration(repo, folder);
  if (!registration) return;

  const gitDir = realPath(registration.gitDir);
  await relinkSubmodules(realPath(folder), gitDir);
  writeWhole(join(gitDir, "gitdir"), `${join(realPath(folder), ".git")}\n`);
  // Last, so that after a kill it is still an orphan and all is done again.
  writeWhole(join(folder, ".git"), `gitdir: ${gitDir}\n`);
}

async function relinkSubmodules(worktree: string, gitDir: string): Promise<void> {
  for (const { name, path } of await declaredSubmodules(worktree)) {
    const [folder, moduleDir] = [join(worktree, path), join(gitDir, "modules", name)];
    // An agent can write `.gitmodules`, and so name any folder.
    const isInside =
      realPath(folder).startsWith(`${worktree}/`) && moduleDir.startsWith(`${gitDir}/modules/`);
    if (!isInside || !tryStat(join(folder, ".git"), lstatSync)?.isFile() || !existsSync(moduleDir)) continue;

    await git("/", ["config", "--file", join(moduleDir, "config"), "core.worktree", folder]);
    writeWhole(join(folder, ".git"), `gitdir: ${moduleDir}\n`);
    await relinkSubmodules(folder, moduleDir);
  }
}

/** Frees an orphan's place and keeps every file of it. Gives the folder's new path. */
export function setAside(folder: string): string {
  for (let number = 1; ; number++) {
    const keptAt = `${folder}.orphaned-${number}`;
    if (existsSync(keptAt)) continue;
    renameSync(folder, keptAt);
    return keptAt;
  }
}

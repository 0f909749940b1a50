import { existsSync, lstatSync } from "node:fs";
import { join, resolve } from "node:path";
import { isWithin, realPath } from "../base/paths.ts";
import { unlessSystemError } from "../base/refusal.ts";
import type { Lock } from "../store/lock.ts";
import { git, gitList, readGitConfig, tryGit } from "./git.ts";
import { gitDirAt, PRIVATE_FOLDERS } from "./layout.ts";

export const GITLINK_MODE = "160000";

interface Submodule {
  name: string;
  path: string;
}

export function hasSubmodules(worktree: string): boolean {
  return existsSync(join(worktree, ".gitmodules"));
}

export async function declaredSubmodules(worktree: string): Promise<Submodule[]> {
  if (!hasSubmodules(worktree)) return [];
  // Asked from outside, since Git refuses to start in a worktree whose link is broken.
  const settings = await readGitConfig("/", "^submodule\\..*\\.path$", {
    file: resolve(worktree, ".gitmodules"),
  });
  return settings.map(([key, path]) => ({ name: key.slice("submodule.".length, -".path".length), path }));
}

/** Whether a confined program has run in the worktree that this Git folder, or submodule's folder, belongs to. */
export function wasConfined(gitDir: string): boolean {
  const top = /^.+\/worktrees\/[^/]+(?=\/modules\/)/.exec(gitDir)?.[0] ?? gitDir;
  return existsSync(join(top, PRIVATE_FOLDERS));
}

/** The submodules whose Git folders lie in `gitDir`, where no job can write. */
export async function ownSubmodules(
  worktree: string,
  gitDir: string,
): Promise<{ worktree: string; gitDir: string }[]> {
  if (!existsSync(join(gitDir, "modules"))) return [];
  return (await declaredSubmodules(worktree)).flatMap(({ path }) => {
    const own = ownGitDir(worktree, gitDir, path);
    return own ? { worktree: join(realPath(worktree), path), gitDir: own } : [];
  });
}

export function ownGitDir(worktree: string, gitDir: string, path: string): string | undefined {
  const top = realPath(worktree);
  const folder = join(top, path);
  return unlessSystemError(() => {
    const isInside = folder !== top && isWithin(top, folder) && realPath(folder) === folder;
    const named = isInside && lstatSync(join(folder, ".git")).isFile() ? gitDirAt(folder) : undefined;
    const own = named && existsSync(join(named, "HEAD")) ? realPath(named) : undefined;
    return own && isWithin(realPath(join(gitDir, "modules")), own) ? own : undefined;
  });
}

/** A repository that a confined job put there. Git would run whatever its config names. */
export function isJobsRepository(worktree: string, path: string): boolean {
  const gitDir = gitDirAt(worktree);
  if (!gitDir || !wasConfined(gitDir) || !existsSync(join(worktree, path, ".git"))) return false;
  return ownGitDir(worktree, gitDir, path) === undefined;
}

/** Checks out each submodule at its recorded commit, from the copy under `primary` where there is one. */
export async function updateSubmodules(worktree: string, primary: string, lock: Lock): Promise<void> {
  for (const submodule of await declaredSubmodules(worktree)) {
    const [entry] = await gitList(worktree, [
      "ls-files",
      "--stage",
      "-z",
      "--",
      `:(literal)${submodule.path}`,
    ]);
    if (!entry?.startsWith(GITLINK_MODE) || isJobsRepository(worktree, submodule.path)) continue;

    const folder = join(worktree, submodule.path);
    const localCopy = join(primary, submodule.path);
    if (gitDirAt(localCopy)) {
      await updateFromCopy(worktree, submodule, localCopy, lock);
    } else {
      // One that cannot be fetched stays empty, as it is in the user's own checkout.
      await tryGit(worktree, updateArguments(submodule, "--init"), { lock });
    }
    if (gitDirAt(folder)) await updateSubmodules(folder, localCopy, lock);
  }
}

async function updateFromCopy(
  worktree: string,
  submodule: Submodule,
  copy: string,
  lock: Lock,
): Promise<void> {
  const args = updateArguments(submodule, "--checkout");
  const config = [`submodule.${submodule.name}.active=true`, `submodule.${submodule.name}.url=${copy}`];
  const local = await tryGit(worktree, args, { lock, config: [...config, "protocol.file.allow=always"] });
  if (local.status === 0) return;

  // The copy may be behind, so ask where it came from.
  const folder = join(worktree, submodule.path);
  const [origin] = await readGitConfig(copy, "^remote\\.origin\\.url$");
  if (origin && gitDirAt(folder)) await tryGit(folder, ["fetch", "--quiet", "--", origin[1]], { lock });
  await git(worktree, args, { lock, config });
}

function updateArguments({ path }: Submodule, how: string): string[] {
  return ["submodule", "--quiet", "update", "--force", how, "--", `:(literal)${path}`];
}

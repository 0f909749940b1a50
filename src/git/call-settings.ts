import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { foldersUpFrom } from "../base/paths.ts";
import { unlessSystemError } from "../base/refusal.ts";
import { tryRead, tryStat } from "../store/files.ts";
import { gitDirAt, readGitFile } from "./layout.ts";

// The user's settings that decide how Git is called. One reading serves a repository and all its worktrees.

export type Settings = [name: string, value: string][];

export const CALL_SETTINGS = "^(filter|merge|gpg|hook|credential|user)\\.";

const known = new Map<string, Promise<Settings | undefined>>();

/** `read` gives undefined if Git cannot read them. It is asked again once a config file has changed. */
export async function rememberedSettings(
  cwd: string,
  env: NodeJS.ProcessEnv,
  read: () => Promise<Settings | undefined>,
): Promise<Settings> {
  const { own, common } = gitFoldersAround(cwd);
  const home = env.HOME ?? homedir();
  const files = [
    join(common, "config"),
    join(own, "config.worktree"),
    env.GIT_CONFIG_GLOBAL ?? join(home, ".gitconfig"),
    join(env.XDG_CONFIG_HOME || join(home, ".config"), "git/config"),
  ];
  const key = [common, ...files.map((file) => tryStat(file)?.mtimeMs)].join(" ");

  const reading = known.get(key) ?? read();
  known.set(key, reading);
  let settings: Settings | undefined;
  try {
    settings = await reading;
  } finally {
    if (!settings) known.delete(key);
  }
  return settings ?? [];
}

/** Git writes this in the repository's own config file when it makes such a clone. */
export function isPartialClone(cwd: string): boolean {
  const config = tryRead(join(gitFoldersAround(cwd).common, "config")) ?? "";
  return /^\s*(promisor|partialclone)\b/im.test(config);
}

/** Outside any repository, both are `cwd`. */
export function gitFoldersAround(cwd: string): { own: string; common: string } {
  const found = foldersUpFrom(resolve(cwd))
    .map((folder) => unlessSystemError(() => gitDirAt(folder) ?? (isGitFolder(folder) ? folder : undefined)))
    .find(Boolean);
  const own = found ?? cwd;
  return { own, common: resolve(own, unlessSystemError(() => readGitFile(own, "commondir")) ?? ".") };
}

function isGitFolder(folder: string): boolean {
  return ["HEAD", "config", "objects"].every((name) => tryStat(join(folder, name)));
}

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import QuickLRU from "quick-lru";
import { foldersUpFrom } from "../base/paths.ts";
import { unlessSystemError } from "../base/refusal.ts";
import { withoutServiceKeys } from "../base/secrets/names.ts";
import { shellWord } from "../base/shell-word.ts";
import { tryRead, tryStat } from "../store/files.ts";
import { BUSY, gitDirAt, readGitFile } from "./layout.ts";

// The user's settings that decide how Git is called. One reading serves a repository and all its worktrees.

export type Settings = [name: string, value: string][];

export interface ListedSetting {
  scope: string;
  /** Undefined for a setting that a variable gives. */
  file: string | undefined;
  name: string;
  /** Undefined for a name that stands alone, which means true. */
  value: string | undefined;
}

const known = new QuickLRU<string, Promise<ListedSetting[] | undefined>>({ maxSize: 16 });

/** `read` gives undefined if Git cannot read them. It is asked again once a config file has changed. */
export async function rememberedSettings(
  cwd: string,
  env: NodeJS.ProcessEnv,
  read: () => Promise<ListedSetting[] | undefined>,
): Promise<ListedSetting[] | undefined> {
  const { own, common } = gitFoldersAround(cwd);
  const home = env.HOME ?? homedir();
  const files = [
    join(own, "config.worktree"),
    env.GIT_CONFIG_SYSTEM ?? "/etc/gitconfig",
    env.GIT_CONFIG_GLOBAL ?? join(home, ".gitconfig"),
    join(env.XDG_CONFIG_HOME || join(home, ".config"), "git/config"),
  ];
  const stamps = files
    .map((file) => tryStat(file))
    .map((stats) => stats && [stats.ino, stats.size, stats.ctimeMs]);
  const variables = Object.entries(env).filter(([name]) => name.startsWith("GIT_CONFIG_"));
  // By its text, since Git writes this file anew whenever it deletes a branch.
  const key = JSON.stringify([common, tryRead(join(common, "config")), stamps, variables]);

  const reading = known.get(key) ?? read();
  known.set(key, reading);
  let settings: ListedSetting[] | undefined;
  try {
    settings = await reading;
  } finally {
    if (!settings) known.delete(key);
  }
  return settings;
}

/** For what `git config --list --show-scope --show-origin -z` prints in `cwd`. */
export function parseListing(cwd: string, listing: string): ListedSetting[] {
  const fields = listing.split("\0").slice(0, -1);
  const settings: ListedSetting[] = [];
  for (let index = 0; index < fields.length; index += 3) {
    const [scope = "", origin = "", entry = ""] = fields.slice(index, index + 3);
    const [name = "", ...lines] = entry.split("\n");
    const file = origin.startsWith("file:") ? resolve(cwd, origin.slice("file:".length)) : undefined;
    settings.push({ scope, file, name, value: lines.length > 0 ? lines.join("\n") : undefined });
  }
  return settings;
}

/** Git writes this in the repository's own config file when it makes such a clone. */
function isPartialClone(cwd: string): boolean {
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

// What a call of Git may hand to the programs that it starts: no hook is started, and few calls have a token.

interface GitCall {
  cwd: string;
  /** The Git command, such as `fetch`. */
  name: string;
  env: NodeJS.ProcessEnv;
  /** Costs a process the first time. */
  settings(): Promise<Settings>;
}

const words = (text: string): string[] => text.trim().split(/\s+/);

/** These need no file's content, and write neither a ref nor the index. */
const INERT = words("check-ref-format config for-each-ref init merge-base show-ref var version");

/** These write neither a ref nor the index, so no hook can fire. */
const HOOKLESS = INERT.concat(
  words(`archive blame cat-file check-attr check-ignore commit-tree diff-tree grep hash-object log ls-files
    ls-remote ls-tree merge-file merge-tree mktree patch-id rev-list rev-parse shortlog show status`),
);

const NETWORK = words("clone fetch ls-remote push submodule");

/** These may put a file through its smudge filter, where Git LFS downloads it. */
const SMUDGING =
  words(`apply archive cat-file checkout checkout-index cherry-pick merge read-tree rebase reset
  restore revert stash switch`);

/** Those of githooks(5) that fire on this side of a push. */
const EVENTS = words(`applypatch-msg commit-msg post-applypatch post-checkout post-commit post-index-change
  post-merge post-rewrite pre-applypatch pre-auto-gc pre-commit pre-merge-commit pre-push pre-rebase
  prepare-commit-msg reference-transaction`);

/**
 * Variables that turn off the hooks which are defined in config, as `core.hooksPath` does not. From 2.55 Git has a
 * switch for each event. Git 2.54 has one only for each hook, by a name that `-c` may be unable to spell.
 */
export async function configuredHooksOff({ name, env, settings }: GitCall): Promise<NodeJS.ProcessEnv> {
  if (HOOKLESS.includes(name)) return {};
  const hooks = (await settings()).flatMap(([key]) => /^hook\.(.+)\.event$/.exec(key)?.[1] ?? []);

  let count = Number(env.GIT_CONFIG_COUNT) || 0;
  const variables: NodeJS.ProcessEnv = {};
  for (const each of new Set([...EVENTS, ...hooks])) {
    variables[`GIT_CONFIG_KEY_${count}`] = `hook.${each}.enabled`;
    variables[`GIT_CONFIG_VALUE_${count++}`] = "false";
  }
  return { ...variables, GIT_CONFIG_COUNT: String(count) };
}

/** GitHub's tokens stay only where Git may go to a remote. */
export async function withNeededTokens(call: GitCall): Promise<NodeJS.ProcessEnv> {
  const kept = withoutServiceKeys(call.env, { keepGitHub: true });
  const without = withoutServiceKeys(kept);
  const hasTokens = Object.keys(kept).length > Object.keys(without).length;
  return hasTokens && (await needsTokens(call)) ? kept : without;
}

async function needsTokens({ cwd, name, settings }: GitCall): Promise<boolean> {
  if (NETWORK.includes(name)) return true;
  if (INERT.includes(name) || name === "hook") return false;

  // A partial clone fetches what it lacks in the middle of almost any command.
  if (isPartialClone(cwd)) return hasCredentialHelper(await settings());
  if (!SMUDGING.includes(name)) return false;
  const all = await settings();
  return hasCredentialHelper(all) && all.some(([key]) => key.startsWith("filter.lfs."));
}

export function hasCredentialHelper(settings: Settings): boolean {
  return settings.some(([key]) => /^credential\.(.*\.)?helper$/.test(key));
}

// Git starts the user's filters and merge drivers in the worktree, where `./clean.sh` or `python -m clean` is
// whatever a job made of it. In our worktrees they start in the user's checkout instead.

const COMMANDS = /^(filter\..*\.(clean|smudge|process)|merge\..*\.driver|gpg\.(.*\.)?program)$/;

/** These load no code from where they start, and must start in the worktree. */
const SELF_CONTAINED = /^"?(\/[^"]*\/)?git[- ](lfs|crypt)"? [\w -]+(%f)?$/;

/** Settings for one call of Git in `cwd`, each as `name=value`. */
export async function driverSettings(cwd: string, readSettings: () => Promise<Settings>): Promise<string[]> {
  const gitDir = unlessSystemError(() => gitDirAt(cwd)) ?? "";
  const [, common, name = ""] = /^(.+)\/worktrees\/([^/]+)(\/modules\/.+)?$/.exec(gitDir) ?? [];
  if (!common || !existsSync(join(common, "worktrees", name, BUSY))) return [];

  const checkout = basename(common) === ".git" ? dirname(common) : common;
  return startingIn(checkout, await readSettings());
}

function startingIn(checkout: string, settings: Settings): string[] {
  return [...new Map(settings)].flatMap(([name, command]) => {
    if (!COMMANDS.test(name) || command === "" || SELF_CONTAINED.test(command)) return [];
    if (name.startsWith("gpg."))
      return /^[^/~].*\//.test(command) ? `${name}=${resolve(checkout, command)}` : [];

    // A merge driver is given its three files by paths from the worktree.
    const moved = name.startsWith("merge.") ? command.replace(/%[OAB]/g, "$$DESKMOOT_FROM/$&") : command;
    const folder = shellWord(checkout).replaceAll("%", name.endsWith(".process") ? "%" : "%%");
    const unsplit = name.startsWith("merge.") ? "DESKMOOT_FROM=$PWD; IFS=; " : "";
    return `${name}=${unsplit}cd ${folder} || exit; unset GIT_WORK_TREE; ${moved}`;
  });
}

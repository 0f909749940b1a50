import { cpSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { digest } from "../../base/names.ts";
import { isWithin, realPath } from "../../base/paths.ts";
import { unlessSystemError } from "../../base/refusal.ts";
import { gitDirAt, PRIVATE_FOLDERS, readGitFile } from "../../git/layout.ts";
import { ownSubmodules } from "../../git/submodules.ts";
import { namesIn, readIfThere, tryStat } from "../../store/files.ts";
import { writeWhole } from "../../store/write.ts";
import type { SandboxRequest } from "./rules.ts";

/** A worktree or one of its submodules, and the Git folder that confined programs have in place of its own. */
export interface PrivateGit {
  worktree: string;
  gitDir: string;
  common: string;
  /** Only Deskmoot writes here. */
  home: string;
  /** Jobs write here, so any name in it may be a link or a pipe. */
  folder: string;
}

export type Refs = Record<string, string>;

/** What the private folder was last given. */
export interface GitBaseline {
  /** The ref that HEAD named, unless it was detached. */
  branch?: string;
  head: string;
  refs: Refs;
  /** Who had it, until its config and hooks have been looked at. */
  purpose?: SandboxRequest["purpose"];
  /** Whether it may hold work that the real folder lacks. */
  pending: boolean;
  /** Commits off the branch that have been brought back. */
  kept: string[];
  /** What the user has yet to hear. */
  notices: string[];
}

/** What Git keeps of a commit or a merge that is under way. */
export const STATE_FILES = ["MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "COMMIT_EDITMSG"];

const MOST_READ_BYTES = 256 * 1024 * 1024;

/** Undefined unless the folder is the top of a linked worktree. */
export function privateGitOf(path: string, side: SandboxRequest["side"]): PrivateGit | undefined {
  const worktree = realPath(path);
  const named = isPlainFile(join(worktree, ".git")) ? gitDirAt(worktree) : undefined;
  const gitDir = named && realPath(named);
  if (!gitDir || isWithin(worktree, gitDir) || gitDir.includes(`/${PRIVATE_FOLDERS}/`)) return undefined;

  const common = dirname(dirname(gitDir));
  const backLink = readGitFile(gitDir, "gitdir");
  const from = backLink?.startsWith("/") ? backLink : join(gitDir, backLink ?? "");
  if (realPath(from) !== join(worktree, ".git")) return undefined;

  const home = join(gitDir, PRIVATE_FOLDERS, side);
  return { worktree, gitDir, common, home, folder: join(home, "git") };
}

export async function withSubmodules(top: PrivateGit): Promise<PrivateGit[]> {
  const all = [top];
  for (const parent of all) {
    for (const { worktree, gitDir } of await ownSubmodules(parent.worktree, parent.gitDir)) {
      const home = `${top.home}-${digest(gitDir, 12)}`;
      all.push({ worktree, gitDir, common: gitDir, home, folder: join(home, "git") });
    }
  }
  return all;
}

export function readBaseline({ home }: PrivateGit): GitBaseline | undefined {
  const text = readIfThere(join(home, "handover.json"));
  return text === undefined ? undefined : (JSON.parse(text) as GitBaseline);
}

export function writeBaseline({ home }: PrivateGit, handover: GitBaseline): void {
  writeWhole(join(home, "handover.json"), JSON.stringify(handover));
}

function isPlainFile(path: string): boolean {
  return tryStat(path, lstatSync)?.isFile() === true;
}

/** Undefined for anything but an ordinary file that no link leads to. */
export function readPlain(folder: string, name: string): Buffer | undefined {
  const file = join(folder, name);
  const stats = tryStat(file, lstatSync);
  if (!stats?.isFile() || stats.size > MOST_READ_BYTES) return undefined;
  return unlessSystemError(() => (realPath(file) === file ? readFileSync(file) : undefined));
}

/** The ordinary files at any depth under `name`, by their paths from `folder`. No link is followed. */
export function plainFilesIn(folder: string, name: string): string[] {
  const path = join(folder, name);
  const list = () => (realPath(path) === path ? readdirSync(path, { withFileTypes: true }) : []);
  return (unlessSystemError(list) ?? []).flatMap((entry) => {
    const inner = join(name, entry.name);
    return entry.isDirectory() ? plainFilesIn(folder, inner) : entry.isFile() ? inner : [];
  });
}

export function parseRefs(listing: string): Refs {
  const lines = listing.matchAll(/^([0-9a-f]{40}|[0-9a-f]{64}) (HEAD|refs\/[^\s\p{Cc}]+)$/gmu);
  return Object.fromEntries(Array.from(lines, ([, id = "", name = ""]) => [name, id]));
}

export function readPrivateRefs({ folder }: PrivateGit): Refs {
  const loose = plainFilesIn(folder, "refs").map(
    (name) => `${readPlain(folder, name)?.toString().trim()} ${name}`,
  );
  return parseRefs([readPlain(folder, "packed-refs") ?? "", ...loose].join("\n"));
}

/** The index, and the files that a split one refers to. Git judges by their times which files to read again. */
export function copyIndex(from: string, to: string): void {
  mkdirSync(to, { recursive: true });
  rmSync(join(to, "index"), { recursive: true, force: true });
  for (const name of namesIn(from).filter((each) => /^(index|sharedindex\.\w+)$/.test(each))) {
    if (!isPlainFile(join(from, name))) continue;
    rmSync(join(to, name), { recursive: true, force: true });
    cpSync(join(from, name), join(to, name), { preserveTimestamps: true });
  }
}

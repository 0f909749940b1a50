import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { worktreeGitDir } from "../../git/layout.ts";
import { writeWhole } from "../../store/write.ts";
import type { Site } from "../records/run.ts";

export interface Memo<Note> {
  read(): Note | undefined;
  write(note: Note): void;
  forget(): void;
  writtenAt(): number | undefined;
}

/** What was done to prepare a worktree. It lies in that worktree's Git folder, so the two vanish together. */
export function setupMemo<Note>(worktree: string): Promise<Memo<Note>> {
  return memoOf(worktree, "setup");
}

/** The hooks that were copied from the user's checkout. */
export function hooksMemo(worktree: string): Promise<Memo<string[]>> {
  return memoOf(worktree, "hooks");
}

/** The left-out files that have been named, and the name of the folder with their copies. */
export function leftOutMemo(worktree: string): Promise<Memo<{ folder: string; told: string[] }>> {
  return memoOf(worktree, "left-out");
}

/** Where the copied files are from, for those who must know their secrets and have no run at hand. */
export function copySourceMemo(
  worktree: string,
): Promise<Memo<Pick<Site, "checkout" | "repository" | "copy">>> {
  return memoOf(worktree, "copy-source");
}

/** What was taken out of an idle worktree, to be put back when work goes on. */
export function withdrawalMemo<Note>(worktree: string): Promise<Memo<Note>> {
  return memoOf(worktree, "withdrawn");
}

async function memoOf<Note>(worktree: string, name: string): Promise<Memo<Note>> {
  const file = join(await worktreeGitDir(worktree), `deskmoot-${name}.json`);
  return {
    read: () => (existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as Note) : undefined),
    write: (note) => writeWhole(file, JSON.stringify(note)),
    forget: () => rmSync(file, { force: true }),
    writtenAt: () => statSync(file, { throwIfNoEntry: false })?.mtimeMs,
  };
}

import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { worktreeGitDir } from "../../git/layout.ts";
import { writeWhole } from "../../store/write.ts";

export interface Memo<Note> {
  read(): Note | undefined;
  write(note: Note): void;
  forget(): void;
}

/** What was done to prepare a worktree. It lies in that worktree's Git folder, so the two vanish together. */
export async function setupMemo<Note>(worktree: string): Promise<Memo<Note>> {
  const file = join(await worktreeGitDir(worktree), "deskmoot-setup.json");
  return {
    read: () => (existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as Note) : undefined),
    write: (note) => writeWhole(file, JSON.stringify(note)),
    forget: () => rmSync(file, { force: true }),
  };
}

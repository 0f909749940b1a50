import { mkdirSync } from "node:fs";
import { authorshipIn, messageForGit } from "./authorship.ts";
import { callSettings, git, tryGit } from "./git.ts";
import { gitDirAt } from "./layout.ts";
import { withRepositoryLock } from "./locks.ts";
import { hasMark } from "./ref-files.ts";

const UNDER_WAY = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply"];

/** A person's unfinished merge or rebase is theirs to conclude. */
export async function isUnderWay(gitDir: string): Promise<boolean> {
  return (await Promise.all(UNDER_WAY.map((name) => hasMark(gitDir, name)))).includes(true);
}

/** Does nothing where the folder is already the top of a repository. */
export async function initRepository(folder: string): Promise<void> {
  if (gitDirAt(folder)) return;
  mkdirSync(folder, { recursive: true });

  try {
    await git(folder, ["init", "--quiet", "--template=", "--initial-branch=main"]);
  } catch (error) {
    // Several first runs may race here; one that lost finds the work under way.
    if (!gitDirAt(folder)) throw error;
  }
}

/** Commits these entries of a folder that is the top of its own repository. False when nothing was committed. */
export async function commitFolder(folder: string, message: string, entries: string[]): Promise<boolean> {
  try {
    const gitDir = gitDirAt(folder);
    if (!gitDir || (await isUnderWay(gitDir))) return false;

    return await withRepositoryLock(folder, async (lock) => {
      const { config } = authorshipIn(await callSettings(folder));
      // Naming the Git folder keeps a damaged one from sending Git to a repository around this one.
      const here = [`--git-dir=${gitDir}`, `--work-tree=${folder}`];
      // Git refuses a path that matches nothing, so only the entries with a change are named.
      const look = [
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=normal",
        "--",
        ...entries,
      ];
      const lines = (await git(folder, [...here, ...look])).split("\0");
      const changed = entries.filter((entry) => lines.some((line) => line.slice(3).split("/")[0] === entry));
      if (changed.length === 0) return false;
      await git(folder, [...here, "add", "--all", "--", ...changed], { lock });

      const args = [...here, "commit", "--quiet", "--no-gpg-sign", "--cleanup=whitespace", "--file=-"];
      const { status } = await tryGit(folder, [...args, "--", ...changed], {
        lock,
        config,
        input: messageForGit(message),
      });
      return status === 0;
    });
  } catch {
    return false;
  }
}

import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { commitMessage, readAuthorship } from "./authorship.ts";
import { git, tryGit } from "./git.ts";
import { gitDirAt } from "./layout.ts";
import { withRepositoryLock } from "./locks.ts";

const UNDER_WAY = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply"];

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

/** Commits all that is in the folder, if it is the top of its own repository. False when nothing was committed. */
export async function commitFolder(folder: string, message: string): Promise<boolean> {
  try {
    const gitDir = gitDirAt(folder);
    // A person's unfinished merge or rebase is theirs to conclude.
    if (!gitDir || UNDER_WAY.some((name) => existsSync(join(gitDir, name)))) return false;

    return await withRepositoryLock(folder, async (lock) => {
      const { config } = await readAuthorship(folder);
      // Naming the Git folder keeps a damaged one from sending Git to a repository around this one.
      const here = [`--git-dir=${gitDir}`, `--work-tree=${folder}`];
      await git(folder, [...here, "add", "--all"], { lock });

      const args = [...here, "commit", "--quiet", "--no-gpg-sign", "--cleanup=whitespace", "--file=-"];
      const { status } = await tryGit(folder, args, { lock, config, input: commitMessage(message) });
      return status === 0;
    });
  } catch {
    return false;
  }
}

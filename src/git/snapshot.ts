import { cpSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { commitTree, readAuthorship } from "./authorship.ts";
import { git, gitLine } from "./git.ts";
import { worktreeGitDir } from "./layout.ts";

/**
 * A commit on top of `head` with the checkout's files as they are, untracked ones too. No branch holds it, and
 * the checkout and its index stay untouched. `leaveOut` are paths from the top of the checkout.
 */
export async function snapshotCheckout(checkout: string, head: string, leaveOut: string[]): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "deskmoot-snapshot-"));
  const options = {
    indexFile: join(folder, "index"),
    config: ["core.splitIndex=false", "core.safecrlf=false"],
  };
  try {
    // Git compares each file's time with the index's own, to tell whether it must read that file again.
    const index = join(await worktreeGitDir(checkout), "index");
    if (existsSync(index)) cpSync(index, options.indexFile, { preserveTimestamps: true });

    await git(checkout, ["add", "--all"], options);
    if (leaveOut.length > 0) {
      const paths = leaveOut.map((path) => `:(literal)${path}`);
      await git(checkout, ["reset", "--quiet", head, "--", ...paths], options);
    }

    const tree = await gitLine(checkout, ["write-tree"], options);
    const authorship = { ...(await readAuthorship(checkout)), signs: false };
    return await commitTree(checkout, { tree, parents: [head], message: "Uncommitted changes" }, authorship);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { commitTree, readAuthorship } from "./authorship.ts";
import { git, gitLine, tryGit } from "./git.ts";
import { readGitFile } from "./layout.ts";
import { mergeInto } from "./merge.ts";
import { foldLeftOut } from "./own-commits.ts";
import { branchTip, isAncestor, resolveCommit } from "./repository.ts";
import { stageWork } from "./stage.ts";
import type { Status } from "./status.ts";
import type { Writing } from "./writing.ts";

/** Brings a worktree that was switched away back to its branch, with the work of both places. */
export async function rejoinBranch(writing: Writing, status: Status): Promise<void> {
  const { worktree, gitDir, branch, lock } = writing;
  const ref = `refs/heads/${branch}`;
  if (["rebase-merge", "rebase-apply"].some((name) => existsSync(join(gitDir, name)))) {
    await tryGit(worktree, ["rebase", "--quit"], { lock });
  }

  const tip = await branchTip(worktree, branch);
  const head = await resolveCommit(worktree, "HEAD");
  if (head && (!tip || (await isAncestor(worktree, tip, head)))) {
    await git(worktree, ["update-ref", "-m", "deskmoot: rejoin", ref, head, tip ?? ""], { lock });
  } else if (head && tip) {
    await mergeBranchIn(writing, status, tip);
  }
  await git(worktree, ["symbolic-ref", "HEAD", ref], { lock });
}

/** Leaves the files merged, as if the branch were merging what was done away from it. */
async function mergeBranchIn(writing: Writing, status: Status, tip: string): Promise<void> {
  const { worktree, gitDir, message, lock } = writing;
  await stageWork(writing, status.loose);

  const tree = await gitLine(worktree, ["write-tree"]);
  const parents = [status.head, ...(readGitFile(gitDir, "MERGE_HEAD")?.split("\n") ?? [])];
  const authorship = await readAuthorship(worktree, writing.env);
  const snapshot = await commitTree(worktree, { tree, parents, message }, authorship, writing);

  // Detached, so that the branch which the agent switched to is not moved.
  await git(worktree, ["update-ref", "--no-deref", "HEAD", snapshot], { lock });
  await git(worktree, ["reset", "--quiet"], { lock });
  const [away] = await foldLeftOut(writing);

  await mergeInto(worktree, tip, lock);
  writeFileSync(join(gitDir, "MERGE_HEAD"), `${away?.id ?? snapshot}\n`);
}

import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { commitTree, readAuthorship } from "./authorship.ts";
import { git, gitLine, gitList } from "./git.ts";
import { worktreeGitDir } from "./layout.ts";
import { withWorktreeLock } from "./locks.ts";
import { branchTip, commonDir } from "./repository.ts";

const KEPT = "Deskmoot-Hooks: pending";
const SET_BACK = "Deskmoot-Hooks: reopened";

interface Range {
  branch: string;
  start: string;
}

interface KeptCommit {
  id: string;
  parents: string[];
}

/** The same request, for a commit that only keeps work safe and that no hook has judged. */
export function markedAsKept<Request extends { message: string }>(request: Request): Request {
  return { ...request, message: `${request.message.trimEnd()}\n\n${KEPT}` };
}

/** The branch's oldest commit of kept work that the hooks have yet to judge. */
export async function findKept(
  repository: string,
  { branch, start }: Range,
): Promise<KeptCommit | undefined> {
  if ((await branchTip(repository, branch)) === start) return undefined;

  const marked = ["--fixed-strings", `--grep=${KEPT}`, `--grep=${SET_BACK}`, "--format=%H %P%n%B", "-z"];
  const range = `${start}..refs/heads/${branch}`;

  let oldest: KeptCommit | undefined;
  for (const entry of await gitList(repository, ["log", "--first-parent", ...marked, range, "--"])) {
    const [ids = "", ...message] = entry.split("\n");
    const [id = "", ...parents] = ids.split(" ");
    if (message.includes(SET_BACK)) break;
    if (message.includes(KEPT)) oldest = { id, parents };
  }
  return oldest;
}

/**
 * Makes kept work staged again, so that the hooks judge all of it at the next commit. No file changes.
 * At the tip the keeping commit is undone, so that what a hook refused stays out of the history too.
 * Under someone's commits it stays, and a new commit sets the branch's files back.
 */
export async function reopenKept(worktree: string, range: Range, env: NodeJS.ProcessEnv): Promise<void> {
  const kept = await findKept(worktree, range);
  if (!kept) return;
  const [before = "", ...merged] = kept.parents;
  const ref = `refs/heads/${range.branch}`;
  const gitDir = await worktreeGitDir(worktree);

  await withWorktreeLock(worktree, async (lock) => {
    const tip = await gitLine(worktree, ["rev-parse", ref]);
    const moveTo = (commit: string) =>
      git(worktree, ["update-ref", "-m", "deskmoot: reopen", ref, commit, tip], { lock });

    if (tip === kept.id) {
      if (merged.length > 0) writeFileSync(join(gitDir, "MERGE_HEAD"), `${merged.join("\n")}\n`);
      return moveTo(before);
    }
    const message = `Set unjudged work back for the commit hooks\n\n${SET_BACK}`;
    const commit = { tree: `${before}^{tree}`, parents: [tip], message };
    return moveTo(await commitTree(worktree, commit, await readAuthorship(worktree, env), { env }));
  });
}

/** Gives a commit that no branch holds a ref of its own, so that `git gc` never deletes it. */
export async function keepCommit(repository: string, commit: string): Promise<string> {
  const ref = `refs/deskmoot/kept/${commit}`;
  // Only a Git that was killed while it kept this very commit can have left that.
  rmSync(join(await commonDir(repository), `${ref}.lock`), { force: true });
  await git(repository, ["update-ref", ref, commit]);
  return ref;
}

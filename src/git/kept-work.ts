import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { digest } from "../base/names.ts";
import { realPath } from "../base/paths.ts";
import { commitTree, readAuthorship } from "./authorship.ts";
import { git, gitLine, gitList, tryGit } from "./git.ts";
import { gitDirAt, worktreeGitDir } from "./layout.ts";
import { withWorktreeLock } from "./locks.ts";
import { branchTip, commonDir, findRepository } from "./repository.ts";
import { hasSubmodules, ownSubmodules } from "./submodules.ts";

const KEPT = "Deskmoot-Hooks: pending";
const SET_BACK = "Deskmoot-Hooks: reopened";
const KEPT_REFS = "refs/deskmoot/kept";
const SHA256_LENGTH = 64;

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
  const ref = `${KEPT_REFS}/${commit}`;
  // Only a Git that was killed while it kept this very commit can have left that.
  rmSync(join(await commonDir(repository), `${ref}.lock`), { force: true });
  await git(repository, ["update-ref", ref, commit]);
  return ref;
}

/**
 * A submodule's Git folder goes with its worktree, so the commits that only it holds are kept in the user's own
 * copy of the submodule. Tells of each that was not kept before.
 */
export async function keepSubmoduleWork(worktree: string): Promise<string[]> {
  if (!hasSubmodules(worktree)) return [];
  const top = realPath(worktree);
  const repos = [{ worktree: top, gitDir: await worktreeGitDir(worktree) }];
  for (const parent of repos) repos.push(...(await ownSubmodules(parent.worktree, parent.gitDir)));

  const notices: string[] = [];
  for (const { worktree: folder, gitDir } of repos.slice(1)) {
    const path = relative(top, folder);
    for (const commit of await ownTips(gitDir)) {
      const keeper = await keeperOf(worktree, path, commit);
      const unheld = await tryGit(keeper, ["rev-list", "-1", commit, "--not", "--all", "--"]);
      if (unheld.status === 0 && unheld.stdout === "") continue;

      const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
      await git(keeper, ["fetch", ...flags, "--update-shallow", gitDir, commit], {
        config: ["protocol.version=2", "protocol.file.allow=always"],
      });
      const ref = await keepCommit(keeper, commit);
      notices.push(
        `Work was left in the submodule ${path}. It is kept in ${keeper} as ${ref}, on no branch.`,
      );
    }
  }
  return notices;
}

/** The commits at its HEAD, on its branches and in its stash that it did not get from elsewhere. */
async function ownTips(gitDir: string): Promise<string[]> {
  const list = async (...args: string[]): Promise<string[]> => {
    const printed = await git(gitDir, ["--git-dir=.", "rev-list", "--ignore-missing", ...args, "--"]);
    return printed.split("\n").filter(Boolean);
  };
  const tips = [
    ...(await list("--no-walk", "HEAD", "--branches", `--glob=${KEPT_REFS}`)),
    ...(await list("--walk-reflogs", "refs/stash")),
  ];
  const own = new Set(await list(...tips, "--not", "--remotes", "FETCH_HEAD"));
  return [...new Set(tips)].filter((commit) => own.has(commit));
}

/** Where the user has not checked the submodule out, a bare repository stands in for that copy. */
async function keeperOf(worktree: string, path: string, commit: string): Promise<string> {
  const primary = (await findRepository(worktree))?.primary;
  const copy = primary && realPath(primary) !== realPath(worktree) ? join(primary, path) : undefined;
  if (copy && gitDirAt(copy)) return copy;

  const bare = join(await commonDir(worktree), "deskmoot", "submodules", `${digest(path, 12)}.git`);
  const format = commit.length === SHA256_LENGTH ? "sha256" : "sha1";
  mkdirSync(bare, { recursive: true });
  await git(bare, ["init", "--quiet", "--bare", `--object-format=${format}`, "."]);
  return bare;
}

import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Lock } from "../store/lock.ts";
import type { Authorship } from "./authorship.ts";
import { commitTree, messageForGit, readAuthorship } from "./authorship.ts";
import { askGit, git, gitLine, tryGit } from "./git.ts";
import { firstAcceptedMessage, mayRunHooks, runHook, runPreCommit } from "./hooks.ts";
import { readGitFile, worktreeGitDir } from "./layout.ts";
import { withWorktreeLock } from "./locks.ts";
import { markedFiles, mergeInto } from "./merge.ts";
import type { OwnCommit } from "./own-commits.ts";
import { foldLeftOut, signOwnCommits } from "./own-commits.ts";
import { branchTip, isAncestor, resolveCommit } from "./repository.ts";
import type { CommitContext, CommitRequest, Messages } from "./stage.ts";
import { brokenLinks, leftOutAmong, stageWork } from "./stage.ts";
import type { Status } from "./status.ts";
import { readStatus } from "./status.ts";
import { wasConfined } from "./submodules.ts";

export interface CommittedWork {
  /** The tip of the branch afterwards. */
  commit: string;
  /** Why some of the work is not in `commit`, worded for the agent. That work is still in the worktree. */
  refusal?: string;
  /** Set if nothing is wrong but the message, in every form that was given. */
  refused?: "message";
}

interface Attempt extends Pick<CommittedWork, "refused"> {
  attempted: boolean;
  problems: string[];
  /** The message that the hooks took. */
  message?: string;
}

/** Commits all that is loose in the worktree to `branch`. The caller holds the writer's lease. */
export async function commitWork(worktree: string, request: CommitRequest): Promise<CommittedWork> {
  const gitDir = await worktreeGitDir(worktree);
  const commit = async (lock: Lock): Promise<CommittedWork> => {
    const status = await readStatus(worktree);
    const messages = await messagesOf(worktree, request, status);
    return commitUnderLock({ ...request, ...messages, worktree, gitDir, lock }, status);
  };
  return withWorktreeLock(worktree, commit, request.signal);
}

async function messagesOf(worktree: string, request: CommitRequest, { loose }: Status): Promise<Messages> {
  const { message } = request;
  if (typeof message === "string") return { message };

  const paths = [...new Set(loose.map(({ path }) => path))];
  const leftOut = await leftOutAmong(worktree, paths, request);
  return message(paths.filter((path) => !leftOut.has(path)));
}

async function commitUnderLock(context: CommitContext, found: Status): Promise<CommittedWork> {
  const { worktree, branch, since } = context;
  let status = found;
  if (status.branch !== branch) {
    await rejoinBranch(context, status);
    status = await readStatus(worktree);
  }

  const { attempted, problems, refused, message = context.message } = await commitLoose(context, status);
  const commits = attempted || status.head !== since ? await foldLeftOut({ ...context, message }) : [];
  if (problems.length === 0) problems.push(...(await faultsIn(worktree, commits)));

  const mayBeUnsigned = status.head !== since && wasConfined(context.gitDir);
  const signed = mayBeUnsigned ? await signOwnCommits(context) : undefined;

  const commit = signed ?? commits[0]?.id ?? status.head;
  return problems.length > 0 ? { commit, refusal: problems.join("\n"), refused } : { commit };
}

async function commitLoose(context: CommitContext, { head, loose }: Status): Promise<Attempt> {
  const { worktree, gitDir } = context;
  const merging = readGitFile(gitDir, "MERGE_HEAD")?.split("\n") ?? [];

  if (merging.length > 0 || loose.some(({ conflicted }) => conflicted)) {
    const marked = await markedFiles(worktree, [head, ...merging]);
    if (marked.length > 0) return { attempted: false, problems: [markersRemain(marked)] };
  }

  const { anyStaged, problems } = await stageWork(context, loose);
  if (!anyStaged && merging.length === 0) return { attempted: false, problems };

  const authorship = await readAuthorship(worktree, context.env);
  const hooks = await mayRunHooks(context);
  const withIdentity = { ...context, hooks, identity: authorship.config };
  // Changes may cancel each other out, before a formatter or after it.
  const isEmpty = async (): Promise<boolean> => merging.length === 0 && (await nothingStaged(worktree));
  if (await isEmpty()) return { attempted: true, problems };

  const refusal = await runPreCommit(withIdentity);
  if (refusal !== undefined) return { attempted: true, problems: [...problems, refusal] };
  if (hooks && (await isEmpty())) return { attempted: true, problems };

  const verdict = await firstAcceptedMessage(withIdentity);
  if ("refusal" in verdict) {
    const refused = problems.length === 0 ? "message" : undefined;
    return { attempted: true, problems: [...problems, verdict.refusal], refused };
  }

  await commitStaged(withIdentity, verdict.message);
  if (authorship.signs) await signOrUndo(context, authorship, head, merging);
  await runHook(withIdentity, "post-commit");
  return { attempted: true, problems, message: verdict.message };
}

async function nothingStaged(worktree: string): Promise<boolean> {
  const compare = ["diff-index", "--cached", "--quiet", "--ignore-submodules=none", "HEAD", "--"];
  return (await askGit(worktree, compare)) !== undefined;
}

/** No hook runs here. Signing is a later step, which has a deadline of its own. */
async function commitStaged(
  { worktree, env, signal, lock, identity }: CommitContext,
  message: string,
): Promise<void> {
  const args = ["commit", "--quiet", "--no-gpg-sign", "--cleanup=whitespace", "--file=-"];
  await git(worktree, args, { env, signal, lock, config: identity, input: messageForGit(message) });
}

/** When signing fails the work is staged again, so that the next try commits and signs it. */
async function signOrUndo(
  context: CommitContext,
  authorship: Authorship,
  before: string,
  merging: string[],
): Promise<void> {
  const { worktree, gitDir, lock } = context;
  const made = await gitLine(worktree, ["log", "-1", "--format=%H%x00%T%x00%P%x00%B"]);
  const [id, tree = "", parents = "", message = ""] = made.split("\0");
  if (id === before) return;

  try {
    const commit = { tree, parents: parents.split(" "), message };
    const signed = await commitTree(worktree, commit, authorship, context);
    await git(worktree, ["update-ref", "-m", "deskmoot: sign", "HEAD", signed], { lock });
  } catch (error) {
    await git(worktree, ["update-ref", "-m", "deskmoot: not signed", "HEAD", before], { lock });
    if (merging.length > 0) writeFileSync(join(gitDir, "MERGE_HEAD"), `${merging.join("\n")}\n`);
    throw error;
  }
}

/** What an agent's own commits can get wrong that ours cannot. */
async function faultsIn(worktree: string, commits: OwnCommit[]): Promise<string[]> {
  const newest = new Map(
    commits.toReversed().flatMap(({ changes }) => changes.map(({ path, isLink }) => [path, isLink] as const)),
  );
  const links = [...newest.keys()].filter((path) => newest.get(path));
  const faults = await brokenLinks(worktree, links);

  const merge = commits.find(({ parents }) => parents.length > 1);
  const marked = merge ? await markedFiles(worktree, merge.parents) : [];
  return marked.length > 0 ? [...faults, markersRemain(marked)] : faults;
}

function markersRemain(paths: string[]): string {
  return `Conflict markers remain in ${paths.join(", ")}. Resolve each conflict and remove its markers.`;
}

/** Brings a worktree that was switched away back to its branch, with the work of both places. */
async function rejoinBranch(context: CommitContext, status: Status): Promise<void> {
  const { worktree, gitDir, branch, lock } = context;
  const ref = `refs/heads/${branch}`;
  if (["rebase-merge", "rebase-apply"].some((name) => existsSync(join(gitDir, name)))) {
    await tryGit(worktree, ["rebase", "--quit"], { lock });
  }

  const tip = await branchTip(worktree, branch);
  const head = await resolveCommit(worktree, "HEAD");
  if (head && (!tip || (await isAncestor(worktree, tip, head)))) {
    await git(worktree, ["update-ref", "-m", "deskmoot: rejoin", ref, head, tip ?? ""], { lock });
  } else if (head && tip) {
    await mergeBranchIn(context, status, tip);
  }
  await git(worktree, ["symbolic-ref", "HEAD", ref], { lock });
}

/** Leaves the files merged, as if the branch were merging what was done away from it. */
async function mergeBranchIn(context: CommitContext, status: Status, tip: string): Promise<void> {
  const { worktree, gitDir, message, lock } = context;
  await stageWork(context, status.loose);

  const tree = await gitLine(worktree, ["write-tree"]);
  const parents = [status.head, ...(readGitFile(gitDir, "MERGE_HEAD")?.split("\n") ?? [])];
  const authorship = await readAuthorship(worktree, context.env);
  const snapshot = await commitTree(worktree, { tree, parents, message }, authorship, context);

  // Detached, so that the branch which the agent switched to is not moved.
  await git(worktree, ["update-ref", "--no-deref", "HEAD", snapshot], { lock });
  await git(worktree, ["reset", "--quiet"], { lock });
  const [away] = await foldLeftOut(context);

  await mergeInto(worktree, tip, lock);
  writeFileSync(join(gitDir, "MERGE_HEAD"), `${away?.id ?? snapshot}\n`);
}

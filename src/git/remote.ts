import { Refusal } from "../base/refusal.ts";
import { withoutServiceKeys } from "../base/secrets/names.ts";
import { hasCredentialHelper } from "./call-settings.ts";
import { askGit, callSettings, readGitConfig, tryGit } from "./git.ts";
import { withBranchLock } from "./locks.ts";
import type { GitResult } from "./process.ts";
import { badBranchName, resolveCommit } from "./repository.ts";

const PUSH = ["push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no"];

export interface RemoteBranch {
  remote: string;
  branch: string;
}

interface RemoteOptions {
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

/** As it was last fetched or pushed. */
export function trackedTip(repo: string, at: RemoteBranch): Promise<string | undefined> {
  return resolveCommit(repo, trackingRef(at));
}

/** Gives the branch's tip, or undefined if the remote has no such branch. No local branch moves. */
export async function fetchBranch(
  repo: string,
  at: RemoteBranch,
  connection: RemoteOptions = {},
): Promise<string | undefined> {
  await requireRemoteBranch(repo, at);

  // An empty refmap keeps the remote's configured refspecs, which may name local branches, out of it.
  const options = ["--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--refmap="];
  const args = ["fetch", ...options, "--", at.remote, `+refs/heads/${at.branch}:${trackingRef(at)}`];

  return withBranchLock(repo, trackingRef(at), async () => {
    const result = await tryGit(repo, args, connection);
    if (result.status === 0) return trackedTip(repo, at);
    if (result.stderr.includes("couldn't find remote ref")) return undefined;
    throw remoteFailure("fetch", at, result);
  });
}

/** Never forces, so a remote branch that holds commits which `commit` lacks stays as it is: `overtaken`. */
export async function pushBranch(
  repo: string,
  { commit, ...at }: RemoteBranch & { commit: string },
  connection: RemoteOptions = {},
): Promise<"pushed" | "overtaken"> {
  await requireRemoteBranch(repo, at);

  const args = [...PUSH, "--", at.remote, `${commit}:refs/heads/${at.branch}`];

  // The pre-push hook is how Git LFS uploads its files, and how people keep secrets from leaving.
  const env = await pushEnvironment(repo, connection);
  const result = await tryGit(repo, args, { ...connection, env, hooks: true });
  if (result.status === 0) return "pushed";
  if (/^!\t.*\[rejected\] \((fetch first|non-fast-forward)\)/m.test(result.stdout)) return "overtaken";
  throw remoteFailure("push", at, result);
}

/** A hook shares Git's environment, so GitHub's tokens stay only if a helper could want them. */
async function pushEnvironment(repo: string, connection: RemoteOptions): Promise<NodeJS.ProcessEnv> {
  const keepGitHub = hasCredentialHelper(await callSettings(repo, connection.env));
  return withoutServiceKeys(connection.env ?? process.env, { keepGitHub });
}

async function requireRemote(repo: string, remote: string): Promise<void> {
  if (new Map(await readGitConfig(repo, "^remote\\.")).has(`remote.${remote}.url`)) return;
  throw new Refusal("no-remote", `${repo} has no remote ${remote}.`, {
    hint: "Add it with `git remote add`, or name another as remote in project.yaml.",
  });
}

function trackingRef({ remote, branch }: RemoteBranch): string {
  return `refs/remotes/${remote}/${branch}`;
}

async function requireRemoteBranch(repo: string, at: RemoteBranch): Promise<void> {
  const [, name] = await Promise.all([
    requireRemote(repo, at.remote),
    askGit(repo, ["check-ref-format", trackingRef(at)]),
  ]);
  if (name === undefined) throw badBranchName(at.branch);
}

export function remoteFailure(
  verb: string,
  { remote, branch }: RemoteBranch,
  { stdout, stderr }: GitResult,
): Refusal {
  const rejection = /^!\t\S+\t(.*)/m.exec(stdout)?.[1] ?? "";
  const cause = `${stderr.trim()}\n${rejection}`.trim().replace(/:\/\/[^/@\s]+@/g, "://");
  return new Refusal(`${verb}-failed`, `Could not ${verb} ${branch} of ${remote}: ${cause}`, {
    hint: `See that \`git ${verb} ${remote}\` works here without a prompt.`,
  });
}

/** Brings in the commits of these refs. No local ref holds them. */
export async function fetchRefs(
  repo: string,
  remote: string,
  refs: string[],
  connection: RemoteOptions,
): Promise<void> {
  if (refs.length === 0) return;
  const options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap="];
  const result = await tryGit(repo, ["fetch", ...options, "--", remote, ...refs], connection);
  if (result.status !== 0) throw remoteFailure("fetch", { remote, branch: refs.join(", ") }, result);
}

/** `commits` gives each ref's commit. The pre-push hook runs, as it does for a branch. */
export async function pushRefs(
  repo: string,
  remote: string,
  commits: Record<string, string>,
  connection: RemoteOptions,
): Promise<void> {
  const [env] = await Promise.all([pushEnvironment(repo, connection), requireRemote(repo, remote)]);
  const refspecs = Object.entries(commits).map(([ref, commit]) => `${commit}:${ref}`);
  const result = await tryGit(repo, [...PUSH, "--", remote, ...refspecs], {
    ...connection,
    env,
    hooks: true,
  });
  if (result.status !== 0) throw remoteFailure("push", { remote, branch: "a job's commits" }, result);
}

/** Deletes the remote's refs under these prefixes, where this repository must have none. */
export async function deleteRefsUnder(
  repo: string,
  remote: string,
  prefixes: string[],
  connection: RemoteOptions,
): Promise<void> {
  const refspecs = prefixes.map((prefix) => `${prefix}/*:${prefix}/*`);
  const result = await tryGit(repo, [...PUSH, "--prune", "--", remote, ...refspecs], connection);
  if (result.status !== 0) throw remoteFailure("push", { remote, branch: "temporary refs" }, result);
}

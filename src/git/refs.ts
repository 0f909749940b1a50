import { tryGit } from "./git.ts";
import { type Connection, PUSH, pushEnvironment, remoteFailure, requireRemote } from "./remote.ts";

/** Brings in the commits of these refs. No local ref holds them. */
export async function fetchRefs(
  repo: string,
  remote: string,
  refs: string[],
  connection: Connection,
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
  connection: Connection,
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
  connection: Connection,
): Promise<void> {
  const refspecs = prefixes.map((prefix) => `${prefix}/*:${prefix}/*`);
  const result = await tryGit(repo, [...PUSH, "--prune", "--", remote, ...refspecs], connection);
  if (result.status !== 0) throw remoteFailure("push", { remote, branch: "temporary refs" }, result);
}

import { Refusal } from "../../base/refusal.ts";
import { isProjectCheckout } from "../../desk/history.ts";
import { OLD_SETTINGS_FILE, SETTINGS_FILE } from "../../desk/settings.ts";
import { askGit, git, readGitConfig, tryGit } from "../../git/git.ts";
import { gitDirAt } from "../../git/layout.ts";
import { isUnderWay } from "../../git/own-repository.ts";
import { type RemoteBranch, remoteFailure } from "../../git/remote.ts";
import { branchOfRef, filesAtTop, findRepository } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";

/** The Desk's branch, and the remote branch that it is kept level with. */
export interface UpstreamLink {
  branch: string;
  upstream: RemoteBranch;
  /** Whether Git's settings name the upstream yet. */
  isSet: boolean;
}

const OWN_REPOSITORY = "Move the Desk to a folder of its own, and run `deskmoot init --git` there.";

export async function findLink(desk: Store, connection: { signal?: AbortSignal }): Promise<UpstreamLink> {
  const branch = await requireDeskBranch(desk);
  const settings = new Map(
    await readGitConfig(desk.root, "^(remote\\..*\\.url|branch\\..*\\.(remote|merge))$"),
  );
  const remotes = [...settings.keys()].flatMap((name) => /^remote\.(.*)\.url$/.exec(name)?.[1] ?? []);

  const tracked = settings.get(`branch.${branch}.remote`);
  const merged = branchOfRef(settings.get(`branch.${branch}.merge`));
  if (tracked && merged && remotes.includes(tracked)) {
    return { branch, upstream: { remote: tracked, branch: merged }, isSet: true };
  }

  const remote = remotes.length === 1 ? remotes[0] : remotes.find((name) => name === "origin");
  if (remote === undefined) {
    const lack = remotes.length === 0 ? "no remote" : `no remote named origin, only ${remotes.join(" and ")}`;
    throw new Refusal("no-remote", `The Desk at ${desk.root} has ${lack}.`, {
      hint: "In the Desk, run `git remote add origin <url>` with the URL of a private repository.",
    });
  }
  const upstream = { remote, branch: await sharedBranch(desk, { remote, branch }, connection) };
  return { branch, upstream, isSet: false };
}

export async function rememberLink(desk: Store, { branch, upstream }: UpstreamLink): Promise<void> {
  await git(desk.root, ["config", `branch.${branch}.remote`, upstream.remote]);
  await git(desk.root, ["config", `branch.${branch}.merge`, `refs/heads/${upstream.branch}`]);
}

/** Keeps a mistyped URL from mixing the Desk with somebody's code. A new repository's README is no code. */
export async function requireDeskAt(
  desk: Store,
  commit: string,
  { remote, branch }: RemoteBranch,
): Promise<void> {
  const names = await filesAtTop(desk.root, commit);
  if (names.includes(SETTINGS_FILE) || names.includes(OLD_SETTINGS_FILE)) return;
  if (names.every((name) => /^(readme|licen[cs]e|\.git)/i.test(name))) return;

  throw new Refusal("not-a-desk", `${branch} of ${remote} holds other files, and no ${SETTINGS_FILE}.`, {
    hint: `Give the Desk a repository of its own: \`git remote set-url ${remote} <url>\`.`,
  });
}

/** Refuses unless the Desk is a repository of its own, on a branch, with nothing of a person's under way. */
export async function requireDeskBranch(desk: Store): Promise<string> {
  const gitDir = gitDirAt(desk.root);
  const around = gitDir ? isProjectCheckout(desk) && desk.root : (await findRepository(desk.root))?.checkout;
  if (around) {
    const message = `The Desk is part of the repository at ${around}, and a sync would push that one's code too.`;
    throw new Refusal("desk-in-repository", message, { hint: OWN_REPOSITORY });
  }
  if (!gitDir) throw noRepository(desk);
  if (await isUnderWay(gitDir)) {
    throw new Refusal("git-under-way", `A merge, rebase or cherry-pick is unfinished in ${desk.root}.`, {
      hint: "Finish or abort it with Git, then sync again.",
    });
  }

  // Naming the Git folder keeps a damaged one from sending Git to a repository around this one.
  const branch = branchOfRef(
    await askGit(desk.root, [`--git-dir=${gitDir}`, "symbolic-ref", "--quiet", "HEAD"]),
  );
  if (branch !== undefined) return branch;
  throw new Refusal("detached", `The Desk at ${desk.root} is on no branch.`, {
    hint: "Go back to its branch with `git switch`, then sync again.",
  });
}

export function noRepository(desk: Store): Refusal {
  return new Refusal("no-repository", `The Desk at ${desk.root} is not a Git repository.`, {
    hint: "deskmoot init --git",
  });
}

/** Machines differ in what they call a first branch, and must still meet on one. */
async function sharedBranch(
  desk: Store,
  { remote, branch }: RemoteBranch,
  connection: { signal?: AbortSignal },
): Promise<string> {
  const listing = await tryGit(desk.root, ["ls-remote", "--symref", "--", remote], connection);
  if (listing.status !== 0) throw remoteFailure("fetch", { remote, branch }, listing);

  const branches = [...listing.stdout.matchAll(/^\w+\trefs\/heads\/(.+)$/gm)].map(([, name]) => name);
  const usual = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing.stdout)?.[1];
  const only = branches.length === 1 ? branches[0] : undefined;
  return [branch, usual, only].find((name) => branches.includes(name)) ?? branch;
}

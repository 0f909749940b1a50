import { Refusal } from "../../base/refusal.ts";
import { mask, rememberSecrets } from "../../base/secrets/mask.ts";
import { firstFew } from "../../base/wording.ts";
import { describeLeaks } from "../../desk/gate/gate.ts";
import { foldCommits, type Range, treeWithout } from "../../git/range.ts";
import { trackedTip } from "../../git/remote.ts";
import { isAncestor } from "../../git/repository.ts";
import { knownSecrets } from "../known-secrets.ts";
import type { BranchPlace } from "../records/place.ts";
import { requireSite } from "../records/run.ts";
import type { Work } from "../work.ts";
import { branchRange, requireTip } from "./delivery.ts";
import { type Scan, scanRange } from "./scan.ts";

/**
 * Folds away the commits that hold a secret, once the branch's files no longer do. The caller holds the lease.
 * Gives the reason if the work may not go on as it is. A task's flow judges that for itself, by the delivery.
 */
export async function foldSecrets(work: Work, place: BranchPlace): Promise<string | undefined> {
  const { run, job } = work;
  if (run.flow === "fleet") return withholdSecrets(work, place);

  const { range, scan } = await scanBranch(work, place);
  if (scan.commits.length === 0) return undefined;

  if (scan.paths.length > 0) {
    const isUnjudged = job.code !== undefined && run.task === undefined;
    return isUnjudged
      ? `${describeLeaks(scan.leaks)} Take it out, and Deskmoot rewrites the commits.`
      : undefined;
  }

  // A message may be a person's, and a false alarm, so it is named before it is rewritten.
  const isInMessage = scan.leaks.some(({ path }) => path === undefined);
  if (isInMessage && !job.code && !place.secrets_named) return undefined;
  if (await isPublished(work, place, scan.commits)) return undefined;

  await fold(work, place, range, scan, `${range.commit}^{tree}`);
  work.notice(`Commits of ${place.branch} held a secret, and were folded into one that does not.`);
  return undefined;
}

/** All that a fleet's worker commits is pushed, so there a file with a secret goes back to what it was. */
export async function withholdSecrets(work: Work, place: BranchPlace): Promise<string | undefined> {
  if (work.run.flow !== "fleet") return undefined;
  const { range, scan } = await scanBranch(work, place);
  if (scan.commits.length === 0) return undefined;

  await fold(work, place, range, scan, await treeWithout(place.worktree, range, scan.paths));
  if (scan.paths.length === 0) return undefined;

  const dropped = `The changes to ${firstFew(scan.paths)} do not leave the worker. Make them again without it.`;
  return `${describeLeaks(scan.leaks)} ${dropped}`;
}

/** For a branch that is about to be sent to a fleet, by way of the remote. */
export async function requireNoSecrets(work: Work, place: BranchPlace): Promise<void> {
  const { leaks } = (await scanBranch(work, place)).scan;
  if (leaks.length === 0) return;
  throw new Refusal("secret", `${describeLeaks(leaks)} So it is not pushed for a worker.`, {
    hint: "Go on with it on this machine, without --queue.",
  });
}

async function scanBranch(
  { run, job, env }: Work,
  place: BranchPlace,
): Promise<{ range: Range; scan: Scan }> {
  const site = requireSite(run);
  const range = job.code
    ? { base: job.code.start ?? place.start, commit: await requireTip(site.repository, place.branch) }
    : await branchRange(site.repository, place, place.start);
  return { range, scan: await scanRange(site.repository, range, knownSecrets(site, env)) };
}

/** Deskmoot never forces a push, so what a pull request already holds cannot be taken back. */
async function isPublished(
  { run }: Work,
  { remote, branch }: BranchPlace,
  commits: string[],
): Promise<boolean> {
  const { repository } = requireSite(run);
  const pushed = remote && (await trackedTip(repository, { remote, branch }));
  if (!pushed) return false;

  for (const commit of commits) if (await isAncestor(repository, commit, pushed)) return true;
  return false;
}

function fold(
  { run, env }: Work,
  { worktree, branch }: BranchPlace,
  range: Range,
  scan: Scan,
  tree: string,
): Promise<void> {
  rememberSecrets(knownSecrets(run.site, env));
  return foldCommits(worktree, { ...range, branch, unwanted: scan.commits, tree, reword: mask }, env);
}

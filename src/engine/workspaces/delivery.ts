import { Refusal } from "../../base/refusal.ts";
import { mask, rememberSecrets } from "../../base/secrets/mask.ts";
import { firstFew } from "../../base/wording.ts";
import { describeLeaks } from "../../desk/gate/gate.ts";
import { ATDD_BUN_SETTINGS, hasWorkflowProfileAt } from "../../desk/projects/atdd-bun.ts";
import { describePolicyChange, policyChanges } from "../../desk/projects/policy-file.ts";
import { changesToChecks } from "../../ecosystems/check-command/definition.ts";
import { classifyChange } from "../../ecosystems/suite/classify.ts";
import { changedFiles } from "../../git/changes.ts";
import { foldCommits, type Range, treeWithout } from "../../git/range.ts";
import { trackedTip } from "../../git/remote.ts";
import { branchTip, isAncestor, mergeBase, readFileAt, treeOf } from "../../git/repository.ts";
import { knownSecrets } from "../known-secrets.ts";
import type { BranchPlace } from "../records/job-schema.ts";
import type { Delivery } from "../records/result.ts";
import { requireSite, type Site } from "../records/run.ts";
import type { Work } from "../work.ts";
import { type Scan, scanRange } from "./scan.ts";

type Measured = Pick<BranchPlace, "branch" | "target" | "remote">;

/** A branch's tip, and where it left its target, or the commit `otherwise` if the target is no branch. */
export async function branchRange(
  repository: string,
  { branch, target, remote }: Measured,
  otherwise?: string,
): Promise<Pick<Delivery, "base" | "commit" | "tree">> {
  const [commit, targetTip] = await Promise.all([
    requireTip(repository, branch),
    remote === undefined ? branchTip(repository, target) : trackedTip(repository, { remote, branch: target }),
  ]);
  const tip = targetTip ?? otherwise ?? refuseMissingBranch(repository, target);
  const [base, tree] = await Promise.all([mergeBase(repository, tip, commit), treeOf(repository, commit)]);
  if (base === undefined) {
    throw new Refusal("unrelated", `Branch ${branch} shares no history with ${target}.`, {
      hint: "Name the branch that it came from with --base.",
    });
  }
  return { base, commit, tree };
}

/** What a branch holds in its range. */
export async function measureBranch(
  site: Site,
  { checks, ...place }: Measured & Pick<BranchPlace, "checks">,
  otherwise?: string,
): Promise<Delivery> {
  const { repository, folder } = site;
  const { base, commit, tree } = await branchRange(repository, place, otherwise);
  const [files, { leaks, large }] = await Promise.all([
    changedFiles(repository, base, commit),
    scanRange(repository, { base, commit }, knownSecrets(site, process.env)),
  ]);
  const check_changes = await changesToChecks(
    checks,
    files.map(({ path }) => path),
    (path) => readFileAt(repository, base, path),
    (path) => readFileAt(repository, commit, path),
    folder,
  );
  const changesGates = files.some(({ path }) => path === ATDD_BUN_SETTINGS);
  if (changesGates && (await hasWorkflowProfileAt(repository, base))) {
    check_changes.push(`${ATDD_BUN_SETTINGS}, which sets ATDD Bun's gates`);
  }
  check_changes.push(...(await policyChanges(repository, base, commit)).map(describePolicyChange));
  const suite = await classifyChange(repository, { base, head: commit, checks, folder });
  const touchesSuite = [suite.tests, suite.harness, suite.inline].some((paths) => paths.length > 0);
  return {
    commit,
    tree,
    base,
    files,
    check_changes,
    ...(touchesSuite && { suite }),
    ...(leaks.length > 0 && { secrets: leaks }),
    ...(large.length > 0 && { large_files: large }),
  };
}

export async function requireTip(repository: string, branch: string): Promise<string> {
  return (await branchTip(repository, branch)) ?? refuseMissingBranch(repository, branch);
}

function refuseMissingBranch(repository: string, branch: string): never {
  throw new Refusal("no-branch", `${repository} has no local branch ${branch}.`, {
    hint: `Make it with \`git branch ${branch} <start>\`, or name another target with --base.`,
  });
}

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

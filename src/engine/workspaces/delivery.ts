import { Refusal } from "../../base/refusal.ts";
import { changesToChecks } from "../../desk/checks/definition.ts";
import { ATDD_BUN_SETTINGS, hasWorkflowProfileAt } from "../../desk/projects/atdd-bun.ts";
import { changedFiles } from "../../git/changes.ts";
import { trackedTip } from "../../git/remote.ts";
import { branchTip, mergeBase, readFileAt, treeOf } from "../../git/repository.ts";
import { knownSecrets } from "../known-secrets.ts";
import type { BranchPlace } from "../records/place.ts";
import type { Delivery } from "../records/result.ts";
import type { Site } from "../records/run.ts";
import { scanRange } from "./scan.ts";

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
  return {
    commit,
    tree,
    base,
    files,
    check_changes,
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

import { quote } from "shell-quote";
import { Refusal } from "../../../base/refusal.ts";
import { firstFew, short } from "../../../base/wording.ts";
import { findAtddBunSettings } from "../../../desk/projects/atdd-bun.ts";
import { findSeat } from "../../../desk/seats/seat.ts";
import { loosePaths } from "../../../engine/workspaces/writer.ts";
import { tryGit } from "../../../git/git.ts";
import { mergedInto } from "../../../git/merged.ts";
import { branchTip, findRepository, type Repository } from "../../../git/repository.ts";
import type { Departure } from "./departure.ts";

/** Refuses a worktree with uncommitted or unmerged work. Says whether its branch could go with no commit lost. */
export async function requireDelivered(
  departure: Departure,
  repository: Repository,
): Promise<{ branchIsSpare: boolean }> {
  const { worktree, branch } = departure.seat;
  const { primary } = repository;

  const loose = await loosePaths(worktree);
  if (loose.length > 0) {
    throw new Refusal("dirty", `${worktree} holds uncommitted work: ${firstFew(loose)}.`, {
      hint: "Commit and merge it, or remove it, then repeat the command.",
    });
  }

  const destinations = destinationsOf(departure, repository);
  const names = destinations.filter((name) => name !== branch);
  const targets = await tipsOfAll(primary, names);

  // The worktree may have left its branch, and then each can hold commits that the other lacks.
  const heads = new Set([await branchTip(primary, branch), (await findRepository(worktree))?.head]);
  let branchIsSpare = !destinations.includes(branch);
  for (const head of heads) {
    if (head === undefined) continue;
    const merged = await mergedInto(primary, head, targets);
    if (!merged) throw unmerged(departure, head, names);
    if (merged === "changes") branchIsSpare = false;
  }
  return { branchIsSpare };
}

/** Whether the branch could go with no commit lost, when its worktree is no longer there to ask. */
export async function isBranchSpare(departure: Departure, repository: Repository): Promise<boolean> {
  const { branch } = departure.seat;
  const { primary } = repository;
  const destinations = destinationsOf(departure, repository);
  const tip = await branchTip(primary, branch);
  if (tip === undefined || destinations.includes(branch)) return false;

  const merged = await mergedInto(primary, tip, await tipsOfAll(primary, destinations));
  return Boolean(merged) && merged !== "changes";
}

/** Where the seat's work was to go: its tasks' targets, their coordinators' branches, and the trunk. */
function destinationsOf({ desk, project, seat, tasks }: Departure, repository: Repository): string[] {
  const ofTasks = tasks
    .filter((task) => task.project === seat.project && task.coordinator !== seat.address)
    .flatMap((task) => [
      task.landed?.target ?? task.run?.target ?? task.governed_base?.branch,
      findSeat(desk, task.coordinator)?.branch,
    ]);
  const trunk = project.roles?.[seat.role]?.base ?? repository.branch;
  const atddTrunk = findAtddBunSettings(repository.primary)?.worktrees?.primary_branch;
  return [...new Set([...ofTasks, trunk, atddTrunk].flatMap((name) => name ?? []))];
}

async function tipsOfAll(repo: string, branches: string[]): Promise<string[]> {
  return [...new Set((await Promise.all(branches.map((branch) => tipsOf(repo, branch)))).flat())];
}

/** A pull request that was merged and fetched shows only in the branch's upstream. */
async function tipsOf(repo: string, branch: string): Promise<string[]> {
  const local = await branchTip(repo, branch);
  if (local === undefined) return [];

  const upstream = await tryGit(repo, ["rev-parse", "--verify", "--end-of-options", `${branch}@{upstream}`]);
  return upstream.status === 0 ? [local, upstream.stdout.trim()] : [local];
}

function unmerged({ seat }: Departure, head: string, targets: string[]): Refusal {
  const where = targets.join(" or ") || "any other branch of the project";
  return new Refusal(
    "unmerged",
    `The work of ${seat.address} at ${short(head)} is not merged into ${where}.`,
    {
      hint: `Merge it and repeat the command. To keep only the branch: git worktree remove ${quote([seat.worktree])}`,
    },
  );
}

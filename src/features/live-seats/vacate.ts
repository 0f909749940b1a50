import { existsSync, realpathSync, rmSync } from "node:fs";
import { sep } from "node:path";
import { digest } from "../../base/names.ts";
import { realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { shellWord } from "../../base/shell-word.ts";
import { firstFew, short } from "../../base/wording.ts";
import { findAtddBunSettings } from "../../desk/projects/atdd-bun.ts";
import { withSharedPolicy } from "../../desk/projects/policy-file.ts";
import { findSeat, listSeats } from "../../desk/seats/seat.ts";
import { type Departure, runSeatTeardown, teardownOf } from "../../engine/programs/seat-teardown.ts";
import { restoreCopies } from "../../engine/workspaces/idle-copies.ts";
import { saveLeftOut } from "../../engine/workspaces/left-out.ts";
import { loosePaths } from "../../engine/workspaces/prepared.ts";
import { tryGit } from "../../git/git.ts";
import { readGitFile } from "../../git/layout.ts";
import { withRepositoryLock } from "../../git/locks.ts";
import { mergedInto } from "../../git/merged.ts";
import {
  isIntact,
  isUnfinished,
  registrationAt,
  type WorktreeRegistration,
} from "../../git/registrations.ts";
import { branchTip, findRepository, type Repository } from "../../git/repository.ts";
import { listWorktrees } from "../../git/worktree-list.ts";
import { deleteBranch, removeWorktree } from "../../git/worktrees.ts";
import { writeWhole } from "../../store/write.ts";
import { findFinisher, finishWorktree } from "./retirement/atdd-bun-finish.ts";

/** Clears away a seat's worktree if nothing is lost by it, and says what was done. The caller holds its lease. */
export async function vacateWorktree(departure: Departure): Promise<string> {
  const { worktree, role } = departure.seat;
  const repository = await repositoryOf(departure);
  const registration = await registrationAt(repository.primary, worktree);

  if (role === "coordinator" && isSameFolder(worktree, repository.checkout)) {
    return "Retired as a record only: the seat shared the primary checkout.";
  }

  const wasKilled = registration
    ? isUnfinished(registration)
    : !existsSync(worktree) && existsSync(removalNote(departure));
  if (wasKilled) {
    const fate = await remove(departure, repository, await isBranchSpare(departure, repository));
    return `Removed what a killed command had left of the worktree ${worktree}. ${fate}`;
  }
  if (!existsSync(worktree)) {
    if (!registration) return `The worktree ${worktree} was gone already. No branch was deleted.`;
    throw new Refusal("worktree-missing", `${worktree} is missing, but Git still lists it as a worktree.`, {
      hint: `Put it back or, if it is gone for good, run \`git worktree prune\` in ${repository.primary}.`,
    });
  }

  await requireOwnWorktree(departure, repository, registration);
  return removeDelivered(departure, repository);
}

async function removeDelivered(departure: Departure, repository: Repository): Promise<string> {
  const atddBun = findFinisher(departure, repository.primary);

  let delivered = await requireDelivered(departure, repository);
  const saved = await saveLeftOut(departure.desk, departure.seat.worktree);
  if (saved) departure.warn(saved.notice);

  // A teardown takes time, in which somebody may have gone on working.
  if (await tearDown(departure, repository)) delivered = await requireDelivered(departure, repository);
  departure.signal.throwIfAborted();
  departure.guard();

  if (atddBun) return withRepositoryLock(repository.primary, () => finishWorktree(departure, atddBun));

  const fate = await remove(departure, repository, delivered.branchIsSpare);
  return `Removed the clean and merged worktree ${departure.seat.worktree}. ${fate}`;
}

/** Removes the worktree, then a spare branch, and says what became of the branch. */
async function remove(
  departure: Departure,
  { primary }: Repository,
  branchIsSpare: boolean,
): Promise<string> {
  const { worktree, branch } = departure.seat;
  writeWhole(removalNote(departure), "");
  await removeWorktree(primary, worktree);
  if (branchIsSpare) await tryDeleteBranch(primary, branch);
  rmSync(removalNote(departure));

  return `Its branch ${branch} ${(await branchTip(primary, branch)) ? "stays" : "was deleted"}.`;
}

/** Tells a worktree that a killed retirement removed from one that a person removed, to keep its branch. */
function removalNote({ desk, seat }: Departure): string {
  return desk.local("removing", digest(`${seat.worktree}\n${seat.branch}`, 24));
}

async function repositoryOf({ project, seat }: Departure): Promise<Repository> {
  const folder = project.repository ?? seat.worktree;
  const found = existsSync(folder) ? await findRepository(folder) : undefined;
  const repository = found && !project.repository ? await findRepository(found.primary) : found;
  if (repository) return repository;

  throw new Refusal("no-repository", `There is no Git repository at ${folder} to ask about the worktree.`, {
    hint: `deskmoot project configure ${project.project} --repository <folder>`,
  });
}

async function requireOwnWorktree(
  { desk, seat }: Departure,
  { primary, checkout }: Repository,
  registration: WorktreeRegistration | undefined,
): Promise<void> {
  const keep = (cause: string, hint: string): Refusal =>
    new Refusal("worktree-kept", `${seat.worktree} cannot be removed: ${cause}.`, { hint });

  if (!registration || !isIntact(registration) || isSameFolder(seat.worktree, checkout)) {
    throw keep(
      `it is no linked worktree of ${checkout}`,
      `Correct the worktree in the record of ${seat.address}.`,
    );
  }
  if (readGitFile(registration.gitDir, "locked") !== undefined) {
    throw keep("it is locked", "Run `git worktree unlock .` there, then repeat the command.");
  }

  // A reviewer's seat only looks into the worktree of the task's driver.
  const sharer = listSeats(desk).rows.find(
    ({ address, role, retired, worktree }) =>
      address !== seat.address && role !== "reviewer" && !retired && isSameFolder(worktree, seat.worktree),
  );
  if (sharer) throw keep(`${sharer.address} works there too`, "Give that seat a worktree of its own.");

  // Git's status is silent about a checkout in an ignored folder.
  const others = [realpathSync(desk.root), ...(await listWorktrees(primary)).map(({ path }) => path)];
  const inner = others.find((path) => path.startsWith(registration.path + sep) && existsSync(path));
  if (inner) throw keep(`${inner} lies inside it`, "Move that out, then repeat the command.");
}

/** Whether there was any to run. */
async function tearDown(departure: Departure, repository: Repository): Promise<boolean> {
  const { project, tasks, warn } = departure;
  const target = tasks.findLast(({ run }) => run)?.run?.target;
  const commit = target && (await branchTip(repository.primary, target));
  const commands = teardownOf(await withSharedPolicy(project, { commit, warn }), tasks);
  if (commands.length > 0) await restoreCopies(departure.seat.worktree);
  await runSeatTeardown(departure, repository, commands);
  return commands.length > 0;
}

/** Git keeps a branch that is checked out somewhere else. */
async function tryDeleteBranch(repo: string, branch: string): Promise<void> {
  try {
    await deleteBranch(repo, branch);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
}

function isSameFolder(a: string, b: string): boolean {
  return existsSync(a) && existsSync(b) && realPath(a) === realPath(b);
}

/** Refuses a worktree with uncommitted or unmerged work. Says whether its branch could go with no commit lost. */
async function requireDelivered(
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
async function isBranchSpare(departure: Departure, repository: Repository): Promise<boolean> {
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
      hint: `Merge it and repeat the command. To keep only the branch: git worktree remove ${shellWord(seat.worktree)}`,
    },
  );
}

import { existsSync, realpathSync, rmSync } from "node:fs";
import { sep } from "node:path";
import { digest } from "../../../base/names.ts";
import { Refusal } from "../../../base/refusal.ts";
import { listSeats } from "../../../desk/seats/seat.ts";
import { restoreCopies } from "../../../engine/workspaces/idle-copies.ts";
import { saveLeftOut } from "../../../engine/workspaces/left-out.ts";
import { readGitFile } from "../../../git/layout.ts";
import { withRepositoryLock } from "../../../git/locks.ts";
import {
  isIntact,
  isUnfinished,
  registrationAt,
  type WorktreeRegistration,
} from "../../../git/registrations.ts";
import { branchTip, findRepository, type Repository } from "../../../git/repository.ts";
import { listWorktrees } from "../../../git/worktree-list.ts";
import { deleteBranch, removeWorktree } from "../../../git/worktrees.ts";
import { writeWhole } from "../../../store/write.ts";
import { findFinisher, finishWorktree } from "./atdd-bun-finish.ts";
import { isBranchSpare, requireDelivered } from "./delivered.ts";
import { type Departure, runTeardown, teardownOf } from "./departure.ts";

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
  const commands = teardownOf(departure.project, departure.tasks);
  if (commands.length > 0) await restoreCopies(departure.seat.worktree);
  await runTeardown(departure, repository, commands);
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
  return existsSync(a) && existsSync(b) && realpathSync(a) === realpathSync(b);
}

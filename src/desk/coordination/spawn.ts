import { existsSync, rmSync } from "node:fs";
import * as v from "valibot";
import { digest } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { tryGit } from "../../git/git.ts";
import { withRepositoryLock } from "../../git/locks.ts";
import { isHalfDone, isIntact, isUnfinished, isVacant, registrationAt } from "../../git/registrations.ts";
import { badBranchName, branchTip, resolveCommit } from "../../git/repository.ts";
import { readStatus } from "../../git/status.ts";
import { deleteBranch, ensureBranchWorktree, removeWorktree } from "../../git/worktrees.ts";
import { foldCase } from "../../store/letter-case.ts";
import { withLock } from "../../store/lock.ts";
import type { RecordKind, Store } from "../../store/store.ts";
import { findPortfolio, PORTFOLIO_FILE } from "../portfolio.ts";
import { withSharedPolicy } from "../projects/policy-file.ts";
import { type Project, projectFolder } from "../projects/project.ts";
import { parseAddress, requireAddressPart, resolveAddress } from "../seats/address.ts";
import {
  cleanCoordinatorHead,
  type GovernedBase,
  requireRepository,
  requireUnmoved,
} from "../seats/lineage.ts";
import { fillTemplate, hasDefaultRole, isInPrimaryCheckout, placeSeat, roleFor } from "../seats/roles.ts";
import { createSeat, findSeat, listSeats, type Seat } from "../seats/seat.ts";
import { assignTask } from "../tasks/rules.ts";
import { readTask, type Task, updateTask } from "../tasks/task.ts";

interface SpawnRequest {
  role: string;
  name: string;
  /** These replace what the role says. `worktree` is absolute. */
  worktree?: string;
  branch?: string;
  purpose?: string;
  agent?: string;
}

/** The worktree comes before the record, so a spawn that was killed can be repeated. */
export async function spawnSeat(desk: Store, project: Project, request: SpawnRequest): Promise<Seat> {
  const seat = await planSeat(desk, project, request);

  return withSpawnLock(desk, project, async () => {
    requireFreeAddress(desk, seat.address);
    if (await needsWorktree(project, seat, request)) {
      requireFreeWorktree(desk, seat);
      const repository = requireRepository(project);
      const startAt =
        (await branchTip(repository, seat.branch)) ?? (await baseCommit(desk, project, request));
      await ensureBranchWorktree(repository, { path: seat.worktree, branch: seat.branch, startAt });
    }
    if (!createSeat(desk, seat)) throw seatExists(seat.address);
    return seat;
  });
}

/** The record that a request describes. Writes nothing. */
async function planSeat(desk: Store, project: Project, request: SpawnRequest): Promise<Seat> {
  const { role, name, agent } = request;
  requireAddressPart("seat", name);
  if (agent !== undefined && findPortfolio(desk)) {
    throw new Refusal(
      "portfolio-decides",
      `A seat cannot have an agent of its own in a Desk that has ${PORTFOLIO_FILE}.`,
      {
        hint: "Leave out --agent, and name the agent when you run a task: deskmoot run --task <task> --agent <id>",
      },
    );
  }

  const placed = placeSeat(
    desk,
    await withSharedPolicy(project),
    role,
    roleFor(project, role, name),
    name,
    request,
  );
  const seat = { ...placed, address: resolveAddress(desk, placed.address) };
  if (parseAddress(seat.address).project !== project.project) {
    throw new Refusal("bad-role", `The role ${role} gives ${seat.address}, outside ${project.project}.`, {
      hint: "End the role's address in @{project}, and see that no alias leads it elsewhere.",
    });
  }
  await requireBranchName(desk, seat.branch);
  return seat;
}

function withSpawnLock<T>(desk: Store, { project }: Project, work: () => Promise<T>): Promise<T> {
  return withLock(desk.local("locks", "spawn", `${foldCase(project)}.lock`), work);
}

/** Asked before Git makes anything, though the store would refuse the same when the record is written. */
function requireFreeAddress(desk: Store, address: string): void {
  if (findSeat(desk, address)) throw seatExists(address);

  const { local, project } = parseAddress(address);
  const rival = desk
    .names(`${projectFolder(project)}/seats`)
    .find((other) => other !== local && foldCase(other) === foldCase(local));
  if (rival === undefined) return;
  throw new Refusal("name-taken", `${address} differs only in letter case from ${rival}@${project}.`, {
    hint: "Choose another name: on macOS the two would be one folder.",
  });
}

/** A coordinator and a driver of one name are given the same folder. */
function requireFreeWorktree(desk: Store, { project, worktree }: Seat): void {
  if (isVacant(worktree)) return;

  const owner = listSeats(desk, project).rows.find((seat) => seat.worktree === worktree && !seat.retired);
  if (!owner) return;
  throw new Refusal("path-taken", `${worktree} is the worktree of ${owner.address}.`, {
    hint: "Choose another name, or another folder with --worktree.",
  });
}

function seatExists(address: string): Refusal {
  return new Refusal("exists", `The seat ${address} exists already.`, {
    hint: `Choose another name, or read this one: deskmoot open ${address}`,
  });
}

async function requireBranchName(desk: Store, branch: string): Promise<void> {
  const { status } = await tryGit(desk.root, ["check-ref-format", `refs/heads/${branch}`]);
  if (status !== 0 || branch.startsWith("-") || branch === "HEAD") throw badBranchName(branch);
}

/** A folder that the user named is taken as it is. One that the role gives must be this seat's worktree. */
async function needsWorktree(project: Project, seat: Seat, request: SpawnRequest): Promise<boolean> {
  if (project.repository === undefined || isInPrimaryCheckout(project, seat)) return false;
  if (request.worktree === undefined || isVacant(seat.worktree)) return true;

  return isHalfDone(requireRepository(project), seat.worktree);
}

async function baseCommit(desk: Store, project: Project, { role, name }: SpawnRequest): Promise<string> {
  const repository = requireRepository(project);
  const base = fillTemplate(desk, roleFor(project, role, name).base ?? "HEAD", project, name);
  const commit = (await branchTip(repository, base)) ?? (await resolveCommit(repository, base));
  if (commit) return commit;
  throw new Refusal("no-base", `The role ${role} starts from ${base}, which is no commit in ${repository}.`, {
    hint: `Commit to that branch, or correct the roles in ${desk.path(projectFolder(project.project), "project.yaml")}.`,
  });
}

/** Noted before Git makes anything, so that a repeat can tell what a killed spawn left from anyone's work. */
const IntentSchema = v.object({ commit: v.string() });
const INTENT: RecordKind<v.InferOutput<typeof IntentSchema>> = { noun: "spawn", schema: IntentSchema };

/** Makes a fresh driver at the exact head of the task's coordinator, and assigns the task to it. */
export async function spawnForTask(
  desk: Store,
  project: Project,
  request: SpawnRequest,
  id: string,
): Promise<{ seat: Seat; base: GovernedBase }> {
  requireCanonicalDriver(project, request);
  const repository = requireRepository(project);
  const seat = await planSeat(desk, project, request);
  const intentFile = `.deskmoot/spawns/${digest([seat.address, id, seat.worktree].join("\n"), 24)}.yaml`;
  const forgetIntent = (): void => rmSync(desk.path(intentFile), { force: true });

  return withSpawnLock(desk, project, async () => {
    const task = readTask(desk, project.project, id);
    const killed = desk.find(INTENT, intentFile);
    if (killed && task.assignee === seat.address && task.governed_base) {
      forgetIntent();
      return { seat, base: task.governed_base };
    }

    const isRecorded = killed !== undefined && isStillAsPlanned(desk, seat);
    if (!isRecorded) requireFreeAddress(desk, seat.address);
    assignTask(task, task.coordinator, seat.address);
    const base = await cleanCoordinatorHead(desk, project.project, task.coordinator);

    if (killed) await removeIfUntouched(repository, seat, killed.commit);
    await requireFreshPlace(repository, seat);
    desk.update(INTENT, intentFile, () => ({ commit: base.commit }));

    try {
      await ensureBranchWorktree(repository, {
        path: seat.worktree,
        branch: seat.branch,
        startAt: base.commit,
      });
      await requireUnmoved(repository, base);
      updateTask(desk, project.project, id, (current): Task => {
        const assigned = assignTask(current, base.coordinator, seat.address);
        if (!isRecorded && !createSeat(desk, seat)) throw seatExists(seat.address);
        return { ...assigned, governed_base: base };
      });
    } catch (error) {
      if (!findSeat(desk, seat.address)) {
        await removeIfUntouched(repository, seat, base.commit);
        forgetIntent();
      }
      throw error;
    }

    forgetIntent();
    return { seat, base };
  });
}

function requireCanonicalDriver(project: Project, { role, worktree, branch }: SpawnRequest): void {
  if (role !== "driver") {
    throw new Refusal("not-a-driver", `--task makes a driver, not a ${role}.`, {
      hint: `deskmoot spawn ${project.project} driver <name> --task <task>`,
    });
  }
  if (worktree !== undefined || branch !== undefined) {
    throw new Refusal("derived-placement", "--task derives the worktree and the branch itself.", {
      hint: "Leave out --worktree and --branch.",
    });
  }
  if (!hasDefaultRole(project, "driver")) {
    throw new Refusal(
      "bad-role",
      `--task needs the default driver role, which ${project.project} has changed.`,
      {
        hint: "Spawn the driver without --task, then use deskmoot task assign.",
      },
    );
  }
}

function isStillAsPlanned(desk: Store, planned: Seat): boolean {
  const seat = findSeat(desk, planned.address);
  return seat?.worktree === planned.worktree && seat.branch === planned.branch && !seat.retired;
}

async function requireFreshPlace(repository: string, { worktree, branch }: Seat): Promise<void> {
  const hint = "Choose another name: a governed driver never reuses history.";
  if (existsSync(worktree) || (await registrationAt(repository, worktree))) {
    throw new Refusal("exists", `The worktree ${worktree} exists already.`, { hint });
  }
  if (await branchTip(repository, branch)) {
    throw new Refusal("exists", `The branch ${branch} exists already.`, { hint });
  }
}

/** Takes back the worktree and branch made at `commit`, unless anyone has worked in them. */
async function removeIfUntouched(repository: string, seat: Seat, commit: string): Promise<void> {
  // The lock waits for a Git that outlived the spawn which started it.
  if (!(await withRepositoryLock(repository, () => isUntouched(repository, seat, commit)))) return;

  await removeWorktree(repository, seat.worktree);
  if (existsSync(seat.worktree) && isVacant(seat.worktree)) rmSync(seat.worktree, { recursive: true });
  await deleteBranch(repository, seat.branch);
}

async function isUntouched(repository: string, { worktree, branch }: Seat, commit: string): Promise<boolean> {
  if (((await branchTip(repository, branch)) ?? commit) !== commit) return false;
  if (isVacant(worktree)) return true;

  const registration = await registrationAt(repository, worktree);
  if (!registration) return false;
  if (isUnfinished(registration)) return true;
  if (!isIntact(registration)) return false;

  const { head, loose } = await readStatus(worktree);
  return head === commit && loose.length === 0;
}

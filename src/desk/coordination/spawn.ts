import { Refusal } from "../../base/refusal.ts";
import { tryGit } from "../../git/git.ts";
import { isHalfDone, isVacant } from "../../git/registrations.ts";
import { badBranchName, branchTip, resolveCommit } from "../../git/repository.ts";
import { ensureBranchWorktree } from "../../git/worktrees.ts";
import { foldCase } from "../../store/letter-case.ts";
import { withLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { findPortfolio, PORTFOLIO_FILE } from "../portfolio.ts";
import { type Project, projectFolder } from "../projects/project.ts";
import { parseAddress, requireAddressPart } from "../seats/address.ts";
import { resolveAddress } from "../seats/aliases.ts";
import { requireRepository } from "../seats/lineage.ts";
import { isInPrimaryCheckout } from "../seats/placement.ts";
import { fillTemplate, placeSeat, roleFor } from "../seats/roles.ts";
import { createSeat, findSeat, listSeats, type Seat } from "../seats/seat.ts";

export interface SpawnRequest {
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
      const startAt = (await branchTip(repository, seat.branch)) ?? (await baseCommit(project, request));
      await ensureBranchWorktree(repository, { path: seat.worktree, branch: seat.branch, startAt });
    }
    if (!createSeat(desk, seat)) throw seatExists(seat.address);
    return seat;
  });
}

/** The record that a request describes. Writes nothing. */
export async function planSeat(desk: Store, project: Project, request: SpawnRequest): Promise<Seat> {
  const { role, name, agent } = request;
  requireAddressPart("seat", name);
  if (agent !== undefined && findPortfolio(desk)) {
    throw new Refusal("portfolio-decides", `A seat pins no agent in a Desk that has ${PORTFOLIO_FILE}.`, {
      hint: "Leave out --agent, and name the agent when you run a task: deskmoot run --task <task> --agent <id>",
    });
  }

  const placed = placeSeat(desk, project, role, roleFor(project, role, name), name, request);
  const seat = { ...placed, address: resolveAddress(desk, placed.address) };
  if (parseAddress(seat.address).project !== project.project) {
    throw new Refusal("bad-role", `The role ${role} gives ${seat.address}, outside ${project.project}.`, {
      hint: "End the role's address in @{project}, and see that no alias leads it elsewhere.",
    });
  }
  await requireBranchName(desk, seat.branch);
  return seat;
}

export function withSpawnLock<T>(desk: Store, { project }: Project, work: () => Promise<T>): Promise<T> {
  return withLock(desk.local("locks", "spawn", `${foldCase(project)}.lock`), work);
}

/** Asked before Git makes anything, though the store would refuse the same when the record is written. */
export function requireFreeAddress(desk: Store, address: string): void {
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

export function seatExists(address: string): Refusal {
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

async function baseCommit(project: Project, { role, name }: SpawnRequest): Promise<string> {
  const repository = requireRepository(project);
  const base = fillTemplate(roleFor(project, role, name).base ?? "HEAD", project, name);
  const commit = (await branchTip(repository, base)) ?? (await resolveCommit(repository, base));
  if (commit) return commit;
  throw new Refusal("no-base", `The role ${role} starts from ${base}, which is no commit in ${repository}.`, {
    hint: `Commit to that branch, or correct the roles in ${projectFolder(project.project)}/project.yaml.`,
  });
}

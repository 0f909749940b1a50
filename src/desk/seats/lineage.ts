import { existsSync } from "node:fs";
import { realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { gitDirAt } from "../../git/layout.ts";
import { branchTip, commonDir, isAncestor } from "../../git/repository.ts";
import { readStatus } from "../../git/status.ts";
import type { Store } from "../../store/store.ts";
import { type Project, readProject } from "../projects/project.ts";
import { coordinatorKind, topologyFault } from "./roles.ts";
import { readSeat, type Seat } from "./seat.ts";

/** The commit of a coordinator's branch that a driver's work starts from. */
export type GovernedBase = { coordinator: string; branch: string; commit: string };

/** The present tip of a correctly placed main or named coordinator of this project. Refuses any other seat. */
export async function coordinatorHead(desk: Store, project: string, address: string): Promise<GovernedBase> {
  const record = readProject(desk, project);
  const seat = readSeat(desk, address);
  requireGoverning(record, seat);

  const commit = await branchTip(requireRepository(record), seat.branch);
  if (commit) return { coordinator: address, branch: seat.branch, commit };
  throw lineageRefusal("invalid", seat, `its branch ${seat.branch} does not exist`);
}

/** As `coordinatorHead`, but its worktree must also be clean and stand at that tip. */
export async function cleanCoordinatorHead(
  desk: Store,
  project: string,
  address: string,
): Promise<GovernedBase> {
  const base = await coordinatorHead(desk, project, address);
  const seat = readSeat(desk, address);
  const { worktree } = seat;
  if (!(await isWorktreeOf(requireRepository(readProject(desk, project)), worktree))) {
    const hint = `Check out ${base.branch} there with git worktree add.`;
    throw lineageRefusal("invalid", seat, `${worktree} is no worktree of the project's repository`, hint);
  }

  const { branch, head, loose } = await readStatus(worktree);
  if (branch !== base.branch || head !== base.commit) {
    const hint = `Switch that worktree to ${base.branch}, then try again.`;
    throw lineageRefusal("stale", seat, `${worktree} is not on the tip of ${base.branch}`, hint);
  }
  if (loose[0]) {
    const hint = "Commit or remove that work, then try again.";
    throw lineageRefusal("dirty", seat, `${worktree} has uncommitted work, such as ${loose[0].path}`, hint);
  }
  return base;
}

async function isWorktreeOf(repository: string, folder: string): Promise<boolean> {
  const gitDir = gitDirAt(folder);
  if (!gitDir || !existsSync(gitDir)) return false;
  return realPath(await commonDir(folder)) === realPath(await commonDir(repository));
}

export async function requireUnmoved(
  repository: string,
  { coordinator, branch, commit }: GovernedBase,
): Promise<void> {
  if ((await branchTip(repository, branch)) === commit) return;
  throw lineageRefusal("stale", { address: coordinator }, `${branch} moved meanwhile`, "Repeat the command.");
}

/** The coordinator's tip, if the assignee is a driver whose branch contains it. Never refuses. */
export async function governedBaseFor(
  desk: Store,
  project: string,
  coordinator: string,
  assignee: string,
): Promise<GovernedBase | undefined> {
  try {
    const driver = readSeat(desk, assignee);
    if (driver.role !== "driver" || driver.project !== project) return undefined;

    const base = await coordinatorHead(desk, project, coordinator);
    const repository = requireRepository(readProject(desk, project));
    const tip = await branchTip(repository, driver.branch);
    return tip && (await isAncestor(repository, base.commit, tip)) ? base : undefined;
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

export function requireRepository({ project, repository }: Project): string {
  if (repository !== undefined && existsSync(repository)) return repository;

  const cause = repository === undefined ? "names no repository" : `is at ${repository}, which is gone`;
  throw new Refusal("no-repository", `Project ${project} ${cause}.`, {
    hint: `deskmoot project configure ${project} --repository <folder>`,
  });
}

function requireGoverning(project: Project, seat: Seat): void {
  if (seat.project !== project.project) {
    throw lineageRefusal("cross-project", seat, `it belongs to ${seat.project}, not ${project.project}`);
  }
  if (seat.retired) throw lineageRefusal("invalid", seat, "it is retired");

  const kind = coordinatorKind(seat);
  if (kind === "generic") throw lineageRefusal("generic", seat, "it has no stream of its own");
  if (kind === undefined) throw lineageRefusal("invalid", seat, "it is no main or named coordinator");

  const fault = topologyFault(project, seat);
  if (fault) throw lineageRefusal(kind === "nested" ? "nested" : "invalid", seat, fault);
}

function lineageRefusal(
  flaw: "invalid" | "generic" | "nested" | "cross-project" | "dirty" | "stale",
  { address }: Pick<Seat, "address">,
  cause: string,
  hint = "Use main@<project>, or a coordinator.<stream>@<project> on integration/<stream> in a linked worktree.",
): Refusal {
  return new Refusal(`${flaw}-lineage`, `The lineage of ${address} is ${flaw}: ${cause}.`, { hint });
}

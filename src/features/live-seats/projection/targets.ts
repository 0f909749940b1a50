import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { realPath } from "../../../base/paths.ts";
import { listProjects, type Project } from "../../../desk/projects/project.ts";
import { coordinatorKind, misplacement } from "../../../desk/seats/roles.ts";
import { listSeats, type Seat } from "../../../desk/seats/seat.ts";
import { readSettings } from "../../../desk/settings.ts";
import { listTasks } from "../../../desk/tasks/task.ts";
import { gitDirAt } from "../../../git/layout.ts";
import { listWorktrees } from "../../../git/worktree-list.ts";
import type { WorkspaceFolder } from "../../../process/pane-host.ts";
import type { Listing } from "../../../store/listing.ts";
import type { Store } from "../../../store/store.ts";

/** All paths are real paths. */
interface ProjectFacts {
  name: string;
  /** Absent if the project declares no checkout, or that is gone. */
  primary: string | undefined;
  /** Those that are on disk. */
  linked: Set<string>;
}

interface ProjectedSeat {
  address: string;
  project: string;
  role: string;
  path: string;
  isGeneric: boolean;
  isRetired: boolean;
  misplacement: string | undefined;
  /** It is assigned a task that is in progress and not blocked. */
  hasActiveTask: boolean;
  /** Its bound pane, if an agent still runs there. */
  agentPane?: string | undefined;
}

export interface ProjectionFacts {
  projects: Map<string, ProjectFacts>;
  seats: ProjectedSeat[];
  closeInactive: boolean;
  /** Files that could not be read. */
  faults: Listing<unknown>["faults"];
}

type FindAgents = (seats: Seat[]) => Promise<Map<string, string>>;

/** What the Desk and Git say, for the planner. */
export async function readFacts(desk: Store, findAgents: FindAgents): Promise<ProjectionFacts> {
  const { multiplexer } = readSettings(desk);
  const [projects, seats, tasks] = [listProjects(desk), listSeats(desk), listTasks(desk)];
  const records = new Map(projects.rows.map((project) => [project.project, project]));
  const agentPanes = await findAgents(seats.rows.filter((seat) => seat.runtime && !seat.retired));

  const atWork = new Set(
    tasks.rows.flatMap(({ status, blocker, assignee }) =>
      status === "in_progress" && !blocker && assignee ? [assignee] : [],
    ),
  );

  const checkouts = new Map<string, ProjectFacts>();
  for (const project of projects.rows) checkouts.set(project.project, await readCheckouts(project));

  return {
    projects: checkouts,
    seats: seats.rows.map((seat) => ({
      ...placeOf(seat, records.get(seat.project)),
      hasActiveTask: atWork.has(seat.address),
      agentPane: agentPanes.get(seat.address),
    })),
    closeInactive: multiplexer?.close_inactive === true,
    faults: [...projects.faults, ...seats.faults, ...tasks.faults],
  };
}

function placeOf(seat: Seat, project: Project | undefined): Omit<ProjectedSeat, "hasActiveTask"> {
  return {
    address: seat.address,
    project: seat.project,
    role: seat.role,
    path: realPath(resolve(project?.repository ?? "", seat.worktree)),
    isGeneric: coordinatorKind(seat) === "generic",
    isRetired: seat.retired !== undefined,
    misplacement: project && misplacement(project, seat),
  };
}

async function readCheckouts({ project: name, repository }: Project): Promise<ProjectFacts> {
  const gitDir = repository && gitDirAt(repository);
  if (!repository || !gitDir || !existsSync(gitDir)) return { name, primary: undefined, linked: new Set() };

  const primary = realPath(resolve(repository));
  const present = (await listWorktrees(primary)).filter(({ missing }) => !missing);
  const linked = present.map(({ path }) => realPath(path)).filter((path) => path !== primary);
  return { name, primary, linked: new Set(linked) };
}

/** A workspace that should exist. A checkout has one, however many seats or projects share it. */
export interface WorkspaceTarget extends WorkspaceFolder {
  /** Labels that are as good as `label`. */
  labels: string[];
  /** For a linked checkout, the path of its primary one. */
  parent?: string | undefined;
  /** Each gets a tab and a pane that are named after it. */
  seats: string[];
}

export interface Unprojected {
  address: string;
  reason: string;
}

export interface Targets {
  /** A primary checkout comes before its linked ones. */
  targets: WorkspaceTarget[];
  unprojected: Unprojected[];
}

export function isSeatActive({ isRetired, hasActiveTask, agentPane }: ProjectedSeat): boolean {
  return !isRetired && (hasActiveTask || agentPane !== undefined);
}

/** What `apply` projects. */
export function deskTargets(facts: ProjectionFacts): Targets {
  const targets = primaryTargets(facts);
  const primaries = new Set(targets.keys());
  const seats = facts.seats.filter(({ isRetired }) => !isRetired);
  const mains = seats.filter((seat) => seat.role === "main" && !seat.misplacement);
  const mainPaths = new Map(mains.map(({ project, path }) => [project, path]));

  function isWanted(seat: ProjectedSeat): boolean {
    if (!primaries.has(seat.path)) {
      const lacksCheckout = seat.role === "main" && !facts.projects.get(seat.project)?.primary;
      return lacksCheckout || seat.role === "coordinator" || (seat.role === "driver" && isSeatActive(seat));
    }
    if (seat.isGeneric) return mainPaths.get(seat.project) !== seat.path;
    return ["main", "operator", "coordinator"].includes(seat.role);
  }

  const unprojected: Unprojected[] = [];
  for (const seat of seats) {
    const reason = seat.misplacement ?? (isWanted(seat) ? place(facts, targets, seat) : undefined);
    if (reason) unprojected.push({ address: seat.address, reason });
  }
  return { targets: [...targets.values()], unprojected };
}

/** One seat, wanted by `apply` or not. With `nests`, the primary workspace that it is opened from too. */
export function seatTargets(facts: ProjectionFacts, seat: ProjectedSeat, nests: boolean): Targets {
  const targets = primaryTargets(facts);
  const reason = seat.misplacement ?? place(facts, targets, seat);
  const own = targets.get(seat.path);
  if (reason || !own) return { targets: [], unprojected: [{ address: seat.address, reason: reason ?? "" }] };

  // A workspace bears its driver's name, by which it is found stale, even if a reviewer opens it.
  const sharers = facts.seats.filter(({ path, isRetired }) => own.linked && path === own.path && !isRetired);
  const label = sharers.find(({ role }) => role === "driver")?.address ?? own.label;
  const shared = { ...own, label, labels: [...own.labels, ...sharers.map(({ address }) => address)] };
  const parent = nests && own.parent ? targets.get(own.parent) : undefined;
  return { targets: parent ? [parent, shared] : [shared], unprojected: [] };
}

function primaryTargets({ projects }: ProjectionFacts): Map<string, WorkspaceTarget> {
  const targets = new Map<string, WorkspaceTarget>();
  for (const { name, primary: path } of projects.values()) {
    if (path === undefined) continue;

    const target = targets.get(path) ?? { label: name, labels: [], path, linked: false, seats: [] };
    target.labels.push(name);
    targets.set(path, target);
  }
  return targets;
}

/** Adds the seat to the target of its checkout, or says why there can be none. */
function place(
  facts: ProjectionFacts,
  targets: Map<string, WorkspaceTarget>,
  seat: ProjectedSeat,
): string | undefined {
  const { address, path } = seat;
  const known = targets.get(path);
  if (known && !known.linked) return void known.seats.push(address);

  const project = facts.projects.get(seat.project);
  if (!project?.primary) return `the primary checkout of ${seat.project} is missing or not declared`;
  if (!project.linked.has(path))
    return `its worktree ${path} is missing, or not linked to ${project.primary}`;

  const parent = project.primary;
  const target = known ?? { label: address, labels: [], path, linked: true, parent, seats: [] };
  target.labels.push(address);
  target.seats.push(address);
  targets.set(path, target);
  return undefined;
}

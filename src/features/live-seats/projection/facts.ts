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
import type { Listing, Store } from "../../../store/store.ts";

/** All paths are real paths. */
export interface ProjectFacts {
  name: string;
  /** Absent if the project declares no checkout, or that is gone. */
  primary: string | undefined;
  /** Those that are on disk. */
  linked: Set<string>;
}

export interface ProjectedSeat {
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

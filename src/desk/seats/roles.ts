import { resolve } from "node:path";
import { realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import type { Store } from "../../store/store.ts";
import { noSuch } from "../missing.ts";
import { findPortfolio } from "../portfolio.ts";
import {
  defaultRoles,
  GENERIC_COORDINATOR,
  type Project,
  projectFile,
  type Role,
  trunkOf,
} from "../projects/project.ts";
import { mainSeat, resolveAddress } from "./address.ts";
import { findSeat, type Seat } from "./seat.ts";

/** The project's roles, and the default ones where it does not define those. */
function rolesOf(project: Project): Map<string, Role> {
  return new Map(Object.entries({ ...defaultRoles(trunkOf(project)), ...project.roles }));
}

/** Whether a role has the default address and branch, and as its worktree the default or none. */
export function hasDefaultRole(project: Project, name: string): boolean {
  const role = rolesOf(project).get(name);
  const usual = new Map(Object.entries(defaultRoles(trunkOf(project)))).get(name);
  if (!role || !usual) return false;
  return (
    role.address === usual.address &&
    role.branch === usual.branch &&
    (role.worktree ?? usual.worktree) === usual.worktree
  );
}

/** The default roles have one exception: the coordinator named `main` is the generic one. */
export function roleFor(project: Project, roleName: string, name: string): Role {
  const roles = rolesOf(project);
  const role = roles.get(roleName);
  if (!role)
    throw noSuch("role", roleName, [...roles.keys()], `The roles are: ${[...roles.keys()].join(", ")}.`);

  if (roleName !== "coordinator" || name !== "main" || !hasDefaultRole(project, roleName)) return role;
  return { ...role, address: GENERIC_COORDINATOR, branch: trunkOf(project), worktree: "{repository}" };
}

/** The seat that a role's templates describe for `name`. What is `given` is taken as it is. */
export function placeSeat(
  desk: Store,
  project: Project,
  roleName: string,
  role: Role,
  name: string,
  given: Partial<Pick<Seat, "worktree" | "branch" | "purpose" | "agent">> = {},
): Seat {
  const fill = (template: string): string => fillTemplate(desk, template, project, name);
  return {
    address: fill(role.address),
    role: roleName,
    project: project.project,
    worktree:
      given.worktree ?? resolve(project.repository ?? "", fill(role.worktree ?? "{worktree_root}/{name}")),
    branch: given.branch ?? fill(branchOf(project, role)),
    agent: findPortfolio(desk) ? undefined : (given.agent ?? role.agent),
    // A purpose is prose, where other words may stand in braces.
    purpose: given.purpose ?? role.purpose?.replace(/\{(?:project|name|repository|worktree_root)\}/g, fill),
  };
}

/** `branch_prefix` takes the place of the default `delivery/`. `agents` means `agents/`, and `bot-` stays. */
function branchOf(project: Project, { branch }: Role): string {
  const { branch_prefix: prefix } = project;
  if (prefix === undefined || branch !== defaultRoles(trunkOf(project)).driver.branch) return branch;
  return /[a-z\d]$/i.test(prefix) ? `${prefix}/{name}` : `${prefix}{name}`;
}

export function fillTemplate(desk: Store, template: string, project: Project, name: string): string {
  const { repository, worktree_root } = project;
  const values = new Map(Object.entries({ project: project.project, name, repository, worktree_root }));

  return template.replace(/\{(\w+)\}/g, (placeholder, key: string) => {
    const value = values.get(key);
    if (value !== undefined) return value;
    throw new Refusal(
      "bad-role",
      `A role in ${desk.path(projectFile(project.project))} uses ${placeholder}, which has no value.`,
      {
        hint: values.has(key)
          ? `deskmoot project configure ${project.project} --${key.replace("_", "-")} <folder>`
          : "Use {project}, {name}, {repository} or {worktree_root}.",
      },
    );
  });
}

type CoordinatorKind = "main" | "named" | "generic" | "nested";

/** What a seat's role and names make it, wherever it is placed. */
export function coordinatorKind(seat: Seat): CoordinatorKind | undefined {
  if (seat.role === "main") return seat.address === mainSeat(seat.project) ? "main" : undefined;
  if (seat.role !== "coordinator") return undefined;
  if (seat.address === `coordinator@${seat.project}`) return "generic";

  const stream = streamOf(seat);
  if (stream === undefined) return undefined;
  if (/[./]/.test(stream) || /^integration\/.*\//.test(seat.branch)) return "nested";
  return /^[a-z0-9_-]+$/.test(stream) ? "named" : undefined;
}

function streamOf({ address, project }: Seat): string | undefined {
  const [, stream, inProject] = address.match(/^coordinator\.(.+)@([^@]+)$/) ?? [];
  return inProject === project ? stream : undefined;
}

export function isInPrimaryCheckout({ repository }: Project, { worktree }: Seat): boolean {
  return (
    repository !== undefined && realPath(resolve(repository, worktree)) === realPath(resolve(repository))
  );
}

/** Why a seat is `unprojected`. A role that the project has rewritten may place its seats as it likes. */
export function misplacement(project: Project, seat: Seat): string | undefined {
  if (seat.retired) return undefined;

  const role = project.roles?.[seat.role];
  const hasGenericRole = role?.address === GENERIC_COORDINATOR && role.worktree === "{repository}";
  const isBound = coordinatorKind(seat) === "nested" || hasGenericRole || hasDefaultRole(project, seat.role);
  return isBound ? topologyFault(project, seat) : undefined;
}

/** Where a seat's record departs from the default topology. */
export function topologyFault(project: Project, seat: Seat): string | undefined {
  switch (coordinatorKind(seat)) {
    case "main":
    case "generic":
      return branchFault(seat, trunkOf(project)) ?? primaryFault(project, seat);
    case "named":
      return branchFault(seat, `integration/${streamOf(seat)}`) ?? linkedFault(project, seat);
    case "nested":
      return "its stream is nested, and a stream holds no dot or slash";
    case undefined:
      if (seat.role === "main") return `the main seat is main@${seat.project}`;
      if (seat.role === "coordinator")
        return "it is not coordinator.<stream>, with a stream of a-z, 0-9, _ and -";
      return seat.role === "driver" ? linkedFault(project, seat) : undefined;
  }
}

function branchFault(seat: Seat, branch: string): string | undefined {
  return seat.branch === branch ? undefined : `it is on ${seat.branch}, but belongs on ${branch}`;
}

function primaryFault(project: Project, seat: Seat): string | undefined {
  if (project.repository === undefined || isInPrimaryCheckout(project, seat)) return undefined;
  return `it is in ${seat.worktree}, but belongs in the primary checkout ${project.repository}`;
}

function linkedFault(project: Project, seat: Seat): string | undefined {
  if (!isInPrimaryCheckout(project, seat)) return undefined;
  return "it is in the primary checkout, but belongs in a linked worktree";
}

/** Projects and seats are set up by the operator or a coordinator, never from a driver's seat. */
export function requirePolicyMaker(desk: Store, env: NodeJS.ProcessEnv): void {
  const seat = env.ATDD_WORKFLOW_SEAT
    ? findSeat(desk, resolveAddress(desk, env.ATDD_WORKFLOW_SEAT))
    : undefined;
  if (seat?.role !== "driver") return;

  throw new Refusal("not-allowed", `The driver ${seat.address} cannot set up projects or seats.`, {
    hint: "Ask the coordinator or the operator.",
  });
}

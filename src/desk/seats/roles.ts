import { resolve } from "node:path";
import { Refusal } from "../../base/refusal.ts";
import type { Store } from "../../store/store.ts";
import { noSuch } from "../missing.ts";
import { findPortfolio } from "../portfolio.ts";
import { defaultRoles, GENERIC_COORDINATOR, type Project, type Role, trunkOf } from "../projects/project.ts";
import type { Seat } from "./seat.ts";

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
  const fill = (template: string): string => fillTemplate(template, project, name);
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

export function fillTemplate(template: string, project: Project, name: string): string {
  const { repository, worktree_root } = project;
  const values = new Map(Object.entries({ project: project.project, name, repository, worktree_root }));

  return template.replace(/\{(\w+)\}/g, (placeholder, key: string) => {
    const value = values.get(key);
    if (value !== undefined) return value;
    throw new Refusal("bad-role", `A role of ${project.project} uses ${placeholder}, which has no value.`, {
      hint: values.has(key)
        ? `deskmoot project configure ${project.project} --${key.replace("_", "-")} <folder>`
        : "Use {project}, {name}, {repository} or {worktree_root}.",
    });
  });
}

import { resolve } from "node:path";
import { Refusal } from "../store/refusal.ts";
import type { Project, Role } from "./project.ts";
import type { Seat } from "./seat.ts";

/** The seat that a role's templates describe for `name`. */
export function placeSeat(project: Project, roleName: string, role: Role, name: string): Seat {
  const fill = (template: string): string => fillTemplate(template, project, name);
  return {
    address: fill(role.address),
    role: roleName,
    project: project.project,
    worktree: resolve(project.repository ?? "", fill(role.worktree ?? "{worktree_root}/{name}")),
    branch: fill(role.branch),
    purpose: role.purpose,
  };
}

function fillTemplate(template: string, project: Project, name: string): string {
  const { repository, worktree_root } = project;
  const values = new Map(Object.entries({ project: project.project, name, repository, worktree_root }));

  return template.replace(/\{(\w+)\}/g, (placeholder, key: string) => {
    const value = values.get(key);
    if (value !== undefined) return value;
    throw new Refusal("bad-role", `A role of ${project.project} uses ${placeholder}, which has no value.`, {
      hint: values.has(key)
        ? `Set ${key} in work/${project.project}/project.yaml.`
        : "Use {project}, {name}, {repository} or {worktree_root}.",
    });
  });
}

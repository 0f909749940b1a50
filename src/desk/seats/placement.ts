import { resolve } from "node:path";
import { realPath } from "../../base/paths.ts";
import { GENERIC_COORDINATOR, type Project, trunkOf } from "../projects/project.ts";
import { mainSeat } from "./address.ts";
import { hasDefaultRole } from "./roles.ts";
import type { Seat } from "./seat.ts";

export type CoordinatorKind = "main" | "named" | "generic" | "nested";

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

import { UsageError } from "../../../base/refusal.ts";
import { defaultRoles, findProject, type Project, trunkOf } from "../../../desk/projects/project.ts";
import { mainSeat, resolveAddress } from "../../../desk/seats/address.ts";
import { placeSeat } from "../../../desk/seats/roles.ts";
import { createSeat, findSeat, requireActiveSeat } from "../../../desk/seats/seat.ts";
import type { Context } from "../../../engine/context.ts";
import { openProject } from "../../../engine/projects/projects.ts";
import type { Store } from "../../../store/store.ts";

/** The project that the command's one word names, or else that of the repository around the caller. */
export async function projectToAddTo(desk: Store, words: string[], context: Context): Promise<Project> {
  const [word, ...more] = words;
  if (more.length > 0) throw new UsageError("Name at most the project here: the tasks bring their own ids.");

  const named = word !== undefined && desk.names("work").includes(word) ? findProject(desk, word) : undefined;
  return named ?? (await openProject(desk, word, context)).project;
}

/** `--coordinator`, or else the project's main seat. `prepare` makes that one if it is missing. */
export function coordinatorFor(
  desk: Store,
  project: Project,
  given: string | undefined,
): { address: string; prepare(): void } {
  const main = mainSeat(project.project);
  const address = resolveAddress(desk, given ?? main);
  if (address !== main || findSeat(desk, main)) {
    requireActiveSeat(desk, address);
    return { address, prepare() {} };
  }

  const role = project.roles?.main ?? defaultRoles(trunkOf(project)).main;
  const seat = { ...placeSeat(desk, project, "main", role, "main"), address };
  return { address, prepare: () => createSeat(desk, seat) };
}

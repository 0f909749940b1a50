import { realPath } from "../../base/paths.ts";
import { readJobs } from "../../engine/records/job.ts";
import { findRun, runLockFile } from "../../engine/records/run.ts";
import { holdsCopies, withdrawCopies } from "../../engine/workspaces/idle-copies.ts";
import { isLocked } from "../../store/lock.ts";
import type { Grounds } from "./grounds.ts";
import type { Litter } from "./litter.ts";

/** The copied files that a killed run left in a worktree that stays. `leaving` is what the sweep takes anyway. */
export async function lingeringCopies(
  { desk, project, records, worktrees }: Grounds,
  leaving: Litter[],
): Promise<Litter[]> {
  const holders = new Set<string>();
  for (const { path } of worktrees.slice(1)) {
    const stays = !leaving.some(({ name, kept }) => name === path && !kept);
    if (stays && (await holdsCopies(path))) holders.add(path);
  }

  const litter: Litter[] = [];
  for (const { id, project: own = project.project } of [...records.runs.values()].toReversed()) {
    const site = holders.size > 0 && own === project.project ? findRun(desk, id)?.site : undefined;
    if (!site || site.copy.length === 0) continue;

    for (const job of readJobs(desk, id)) {
      const name = job.place?.kind === "branch" ? realPath(job.place.worktree) : "";
      if (!holders.delete(name) || isLocked(runLockFile(desk, id))) continue;
      litter.push({ kind: "copies", name, remove: () => withdrawCopies(desk, site, job) });
    }
  }
  return litter;
}

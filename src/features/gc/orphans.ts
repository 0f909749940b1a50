import { basename } from "node:path";
import { isWithin } from "../../base/paths.ts";
import { findOrphans } from "../../engine/projects/repair.ts";
import { isOrphan } from "../../git/registrations.ts";
import { clearThrowaway } from "../../git/worktrees.ts";
import { type Grounds, revisited } from "./grounds.ts";
import type { Litter } from "./litter.ts";

/** Whether a worktree was made for one check, review or command, and so holds nobody's work. */
export function isThrowaway(path: string): boolean {
  return /^\.(check|review|run)-/.test(basename(path));
}

/** The folders that an earlier clone of the repository left. */
export async function orphanedWorktrees(grounds: Grounds): Promise<Litter[]> {
  const orphans = (await findOrphans(grounds.project)).filter(({ canRelink }) => !canRelink);
  return orphans.map(({ path }) => ({
    kind: "worktree",
    name: path,
    kept: reasonToKeep(grounds, path),
    async remove() {
      if (!isOrphan(path)) return "a run has taken its place";
      const reason = reasonToKeep(revisited(grounds), path);
      if (!reason) await clearThrowaway(grounds.project.repository, path);
      return reason;
    },
  }));
}

function reasonToKeep({ occupants }: Grounds, path: string): string | undefined {
  if (!isThrowaway(path)) return "it belonged to an earlier clone, and may hold the only copy of its work";
  const occupant = occupants.find(({ cwd }) => isWithin(path, cwd));
  return occupant && `process ${occupant.pid} is at work there`;
}

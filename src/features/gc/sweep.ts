import { existsSync } from "node:fs";
import { Refusal, systemCode } from "../../base/refusal.ts";
import { listProjects, type Project } from "../../desk/projects/project.ts";
import { openKnownProject } from "../../engine/projects/projects.ts";
import { listWorktrees } from "../../git/worktree-list.ts";
import { locateProcesses } from "../../process/table.ts";
import { oldCaches } from "./caches.ts";
import { lingeringCopies } from "./copies.ts";
import type { Grounds } from "./grounds.ts";
import { oldItemFolders } from "./item-folders.ts";
import { landedWork } from "./landed.ts";
import type { Litter } from "./litter.ts";
import { LOCK_AGE_MS, oldLocks } from "./locks.ts";
import { oldLogs } from "./logs.ts";
import { orphanedWorktrees } from "./orphans.ts";
import { type Records, readRecords } from "./records.ts";
import { idleThrowaways } from "./throwaways.ts";

type Around = Pick<Grounds, "desk" | "env" | "signal" | "warn" | "registry">;

export type Swept = Omit<Litter, "remove" | "kept"> & {
  outcome: "removed" | "removable" | "kept" | "failed";
  reason?: string;
};

/** Finds all that could go, and changes nothing. */
export async function planSweep(around: Around, logAgeMs: number): Promise<Litter[]> {
  const { desk, warn } = around;
  const records = readRecords(desk);
  if (records.hasUnreadableTask) warn("A task cannot be read, so all logs stay. See: deskmoot doctor");

  const litter: Litter[] = [];
  for (const project of listProjects(desk).rows.filter(
    ({ repository }) => repository && existsSync(repository),
  )) {
    try {
      litter.push(...(await litterOf(around, project, records)));
    } catch (error) {
      warn(`The worktrees and branches of ${project.project} stay: ${causeOf(error)}`);
    }
  }

  const logs = oldLogs(desk, records, Date.now() - logAgeMs);
  const caches = oldCaches(desk, around.env, Date.now() - logAgeMs);
  return [
    ...litter,
    ...logs,
    ...caches,
    ...oldItemFolders(desk, around.env, records, Date.now() - logAgeMs),
    ...oldLocks(desk, records, Date.now() - Math.min(logAgeMs, LOCK_AGE_MS)),
  ];
}

async function litterOf(around: Around, project: Project, records: Records): Promise<Litter[]> {
  const open = await openKnownProject(around.desk, project, around.env);
  const worktrees = await listWorktrees(open.project.repository);
  const grounds = { ...around, ...open, records, worktrees, occupants: locateProcesses() };

  const litter = [
    ...(await landedWork(grounds)),
    ...(await idleThrowaways(grounds)),
    ...(await orphanedWorktrees(grounds)),
  ];
  litter.push(...(await lingeringCopies(grounds, litter)));
  return litter.map((each) => ({ ...each, project: project.project }));
}

export function foretell({ remove: _remove, kept, ...facts }: Litter): Swept {
  return { ...facts, outcome: kept ? "kept" : "removable", reason: kept };
}

/** One thing that cannot be removed does not stop the rest. */
export async function applySweep(plan: Litter[], signal: AbortSignal): Promise<Swept[]> {
  const swept: Swept[] = [];
  for (const litter of plan) {
    signal.throwIfAborted();
    try {
      const reason = litter.kept ?? (await litter.remove());
      swept.push({ ...foretell(litter), outcome: reason ? "kept" : "removed", reason });
    } catch (error) {
      swept.push({ ...foretell(litter), outcome: "failed", reason: causeOf(error) });
    }
  }
  return swept;
}

function causeOf(error: unknown): string {
  const isExpected = error instanceof Refusal || systemCode(error) !== undefined;
  if (isExpected && error instanceof Error && error.name !== "AbortError") return error.message;
  throw error;
}

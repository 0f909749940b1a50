import { existsSync } from "node:fs";
import { Refusal, systemCode } from "../../base/refusal.ts";
import { withSharedPolicy } from "../../desk/projects/policy-file.ts";
import { listProjects, type Project } from "../../desk/projects/project.ts";
import { openKnownProject } from "../../engine/projects/projects.ts";
import { listWorktrees } from "../../git/worktree-list.ts";
import { locateProcesses } from "../../process/table.ts";
import { landedWork } from "./landed.ts";
import { type GcRecords, type Leftover, readRecords } from "./leftovers.ts";
import { oldLogs } from "./logs.ts";
import { LOCK_AGE_MS, oldCaches, oldItemFolders, oldLocks } from "./old-files.ts";
import { idleThrowaways, lingeringCopies, orphanedWorktrees, type ProjectScan } from "./worktrees.ts";

type SweepContext = Pick<ProjectScan, "desk" | "env" | "signal" | "warn" | "registry">;

export type Swept = Omit<Leftover, "remove" | "kept"> & {
  outcome: "removed" | "removable" | "kept" | "failed";
  reason?: string;
};

/** Finds all that could go, and changes nothing. */
export async function planSweep(context: SweepContext, logAgeMs: number): Promise<Leftover[]> {
  const { desk, warn } = context;
  const records = readRecords(desk);
  if (records.hasUnreadableTask) warn("A task cannot be read, so all logs stay. See: deskmoot doctor");

  const leftovers: Leftover[] = [];
  for (const project of listProjects(desk).rows.filter(
    ({ repository }) => repository && existsSync(repository),
  )) {
    try {
      leftovers.push(...(await leftoversOf(context, project, records)));
    } catch (error) {
      warn(`The worktrees and branches of ${project.project} stay: ${causeOf(error)}`);
    }
  }

  const cutoff = Date.now() - logAgeMs;
  return [
    ...leftovers,
    ...oldLogs(desk, records, cutoff),
    ...oldCaches(desk, context.env, cutoff),
    ...oldItemFolders(desk, context.env, records, cutoff),
    ...oldLocks(desk, records, Date.now() - Math.min(logAgeMs, LOCK_AGE_MS)),
  ];
}

async function leftoversOf(context: SweepContext, project: Project, records: GcRecords): Promise<Leftover[]> {
  const known = await withSharedPolicy(project, { warn: context.warn });
  const open = await openKnownProject(context.desk, known, context.env);
  const worktrees = await listWorktrees(open.project.repository);
  const scan = { ...context, ...open, records, worktrees, processes: locateProcesses() };

  const leftovers = [
    ...(await landedWork(scan)),
    ...(await idleThrowaways(scan)),
    ...(await orphanedWorktrees(scan)),
  ];
  leftovers.push(...(await lingeringCopies(scan, leftovers)));
  return leftovers.map((each) => ({ ...each, project: project.project }));
}

export function previewOf({ remove: _remove, kept, ...facts }: Leftover): Swept {
  return { ...facts, outcome: kept ? "kept" : "removable", reason: kept };
}

/** One thing that cannot be removed does not stop the rest. */
export async function applySweep(plan: Leftover[], signal: AbortSignal): Promise<Swept[]> {
  const swept: Swept[] = [];
  for (const leftover of plan) {
    signal.throwIfAborted();
    try {
      const reason = leftover.kept ?? (await leftover.remove());
      swept.push({ ...previewOf(leftover), outcome: reason ? "kept" : "removed", reason });
    } catch (error) {
      swept.push({ ...previewOf(leftover), outcome: "failed", reason: causeOf(error) });
    }
  }
  return swept;
}

function causeOf(error: unknown): string {
  const isExpected = error instanceof Refusal || systemCode(error) !== undefined;
  if (isExpected && error instanceof Error && error.name !== "AbortError") return error.message;
  throw error;
}

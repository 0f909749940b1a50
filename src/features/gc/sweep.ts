import { existsSync } from "node:fs";
import { Refusal, systemCode } from "../../base/refusal.ts";
import { withSharedPolicy } from "../../desk/projects/policy-file.ts";
import { listProjects } from "../../desk/projects/project.ts";
import { openKnownProject } from "../../engine/projects/projects.ts";
import { listWorktrees } from "../../git/worktree-list.ts";
import { locateProcesses } from "../../process/table.ts";
import { type Holding, keptFiles, projectHoldings } from "./holdings.ts";
import { landedWork } from "./landed.ts";
import { bytesAt, type GcRecords, type Leftover, readRecords } from "./leftovers.ts";
import { oldLogs } from "./logs.ts";
import { attachedFiles, LOCK_AGE_MS, oldCaches, oldItemFolders, oldLocks, oldScratch } from "./old-files.ts";
import { idleThrowaways, lingeringCopies, orphanedWorktrees, type ProjectScan } from "./worktrees.ts";

type SweepContext = Pick<ProjectScan, "desk" | "env" | "signal" | "warn" | "registry">;

export type Swept = Omit<Holding, "kept"> & {
  outcome: "removed" | "removable" | "kept" | "failed";
  reason?: string;
};

/** Finds all that could go, and changes nothing. */
export async function planSweep(context: SweepContext, logAgeMs: number): Promise<Leftover[]> {
  const records = recordsFor(context);
  const ofProjects = await inEachProject(context, records, leftoversOf);
  const old = oldFiles(context, records, logAgeMs);
  return [...ofProjects, ...old.filter(({ kind, kept }) => kind !== "attachment" || !kept)];
}

/** What would go and all that stays, with the disk that each holds. It walks every worktree. */
export async function previewSweep(context: SweepContext, logAgeMs: number): Promise<Swept[]> {
  const records = recordsFor(context);
  const ofProjects = await inEachProject(context, records, async (scan) =>
    projectHoldings(scan, await leftoversOf(scan)),
  );
  const old = oldFiles(context, records, logAgeMs);
  const files = [...old, ...keptFiles(context, records, old)].map((each) =>
    each.kind === "cache" ? { ...each, bytes: bytesAt(each.name) } : each,
  );
  return [...ofProjects, ...files].map(previewOf);
}

function recordsFor({ desk, warn }: SweepContext): GcRecords {
  const records = readRecords(desk);
  if (records.hasUnreadableTask) warn("A task cannot be read, so all logs stay. See: deskmoot doctor");
  return records;
}

async function inEachProject<Found extends Holding>(
  context: SweepContext,
  records: GcRecords,
  find: (scan: ProjectScan) => Promise<Found[]>,
): Promise<Found[]> {
  const { desk, env, warn } = context;
  const projects = listProjects(desk).rows.filter(({ repository }) => repository && existsSync(repository));

  const found: Found[] = [];
  for (const project of projects) {
    try {
      const open = await openKnownProject(desk, await withSharedPolicy(project, { warn }), env);
      const worktrees = await listWorktrees(open.project.repository);
      const own = await find({ ...context, ...open, records, worktrees, processes: locateProcesses() });
      found.push(...own.map((each) => ({ ...each, project: project.project })));
    } catch (error) {
      warn(`The worktrees and branches of ${project.project} stay: ${causeOf(error)}`);
    }
  }
  return found;
}

async function leftoversOf(scan: ProjectScan): Promise<Leftover[]> {
  const leftovers = [
    ...(await landedWork(scan)),
    ...(await idleThrowaways(scan)),
    ...(await orphanedWorktrees(scan)),
  ];
  return [...leftovers, ...(await lingeringCopies(scan, leftovers))];
}

function oldFiles({ desk, env }: SweepContext, records: GcRecords, logAgeMs: number): Leftover[] {
  const cutoff = Date.now() - logAgeMs;
  return [
    ...oldLogs(desk, records, cutoff),
    ...oldCaches(desk, env, cutoff),
    ...oldScratch(),
    ...attachedFiles(desk, records, cutoff),
    ...oldItemFolders(desk, env, records, cutoff),
    ...oldLocks(desk, records, Date.now() - Math.min(logAgeMs, LOCK_AGE_MS)),
  ];
}

function previewOf({ kind, name, project, bytes, kept }: Holding): Swept {
  return { kind, name, project, bytes, outcome: kept ? "kept" : "removable", reason: kept };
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

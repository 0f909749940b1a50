import { existsSync } from "node:fs";
import * as v from "valibot";
import { machineId } from "../../store/machine.ts";
import type { RecordKind, Store } from "../../store/store.ts";

const FILE = ".deskmoot/paths.yaml";

const LocalPathsSchema = v.object({
  repository: v.optional(v.string()),
  worktree_root: v.string(),
  /** Seats' worktrees that lie in neither folder, by the path that their records have. */
  worktrees: v.optional(v.record(v.string(), v.string())),
});

const OverridesSchema = v.object({ machine: v.string(), projects: v.record(v.string(), LocalPathsSchema) });

export type LocalPaths = v.InferOutput<typeof LocalPathsSchema>;

const OVERRIDES: RecordKind<v.InferOutput<typeof OverridesSchema>> = {
  noun: "list of local paths",
  schema: OverridesSchema,
};

/** By project. Those that came with a copy of another machine's folder do not count. */
export function localPaths(desk: Store): Map<string, LocalPaths> {
  const stored = existsSync(desk.path(FILE)) ? desk.find(OVERRIDES, FILE) : undefined;
  return new Map(stored && stored.machine === machineId(desk) ? Object.entries(stored.projects) : []);
}

export function setLocalPaths(desk: Store, project: string, change: LocalPaths): void {
  const machine = machineId(desk);
  desk.update(OVERRIDES, FILE, (stored) => {
    const projects = stored?.machine === machine ? stored.projects : {};
    const before = projects[project];
    const worktrees = change.worktrees ? { ...before?.worktrees, ...change.worktrees } : before?.worktrees;
    const repository = change.repository ?? before?.repository;
    return { machine, projects: { ...projects, [project]: { ...change, repository, worktrees } } };
  });
}

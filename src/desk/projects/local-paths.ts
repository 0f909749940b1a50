import { existsSync } from "node:fs";
import { basename, join, relative } from "node:path";
import * as v from "valibot";
import { digest } from "../../base/names.ts";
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

interface Folders {
  repository?: string;
  worktree_root?: string;
}

/** Translates a project's worktrees between the paths that a record has and those of this machine. */
export class PathMap {
  readonly #pairs: [recorded: string, here: string][];
  readonly #recordedRoot: string;

  constructor(
    recorded: Folders,
    readonly local: LocalPaths,
  ) {
    const repository = recorded.repository ?? "{repository}";
    this.#recordedRoot = recorded.worktree_root ?? `${repository}-worktrees`;
    this.#pairs = [
      ...Object.entries(local.worktrees ?? {}),
      [this.#recordedRoot, local.worktree_root],
      [repository, local.repository ?? repository],
    ];
  }

  here(recorded: string): string {
    const moved = rebased(recorded, this.#pairs);
    if (moved !== undefined) return moved;

    // Where the repository is the recorded one, so are the folders around it.
    return this.local.repository === undefined ? recorded : placeFor(recorded, this.local.worktree_root);
  }

  /** For a path in none of the project's folders, `here` gives it back only once it is among `worktrees`. */
  recorded(here: string): string {
    const reversed = this.#pairs.map(([recorded, local]): [string, string] => [local, recorded]);
    return rebased(here, reversed) ?? placeFor(here, this.#recordedRoot);
  }
}

function placeFor(stray: string, root: string): string {
  return join(root, `${basename(stray)}-${digest(stray, 6)}`);
}

/** The innermost folder counts, since worktrees may be kept inside the repository or the other way round. */
function rebased(path: string, pairs: [from: string, to: string][]): string | undefined {
  const [nearest] = pairs
    .map(([from, to]) => ({ rest: relative(from, path), to }))
    .filter(({ rest }) => rest.split("/")[0] !== "..")
    .sort((a, b) => a.rest.length - b.rest.length);
  return nearest && join(nearest.to, nearest.rest);
}

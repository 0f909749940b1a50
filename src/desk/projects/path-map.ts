import { basename, join, relative } from "node:path";
import { digest } from "../../base/names.ts";
import type { LocalPaths } from "./local-paths.ts";

export interface Folders {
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

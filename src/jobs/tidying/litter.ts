import { lstatSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "../../store/files.ts";

/** Something that finished work left behind. */
export interface Litter {
  kind: "worktree" | "branch" | "logs" | "locks";
  name: string;
  project?: string;
  /** Why it has to stay. */
  kept?: string;
  bytes?: number;
  /** Looks again under the locks that it needs, and gives the reason if it has to stay after all. */
  remove(): Promise<string | undefined>;
}

export interface FileFacts {
  path: string;
  size: number;
  mtimeMs: number;
}

/** Every file at or under `path`. Links are not followed, and what vanishes meanwhile is left out. */
export function filesAt(path: string): FileFacts[] {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats ? [{ path, size: stats.size, mtimeMs: stats.mtimeMs }] : [];
  return namesIn(path).flatMap((name) => filesAt(join(path, name)));
}

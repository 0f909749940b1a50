import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { unlessSystemError } from "../../base/refusal.ts";
import { tryStat } from "../../store/files.ts";

/** Something that finished work left behind. */
export interface Litter {
  kind: "worktree" | "branch" | "copies" | "logs" | "locks" | "cache" | "folder";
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

/** Every file at or under `path`. Links are not followed, and what vanishes or is unreadable is left out. */
export function filesAt(path: string): FileFacts[] {
  const stats = tryStat(path, lstatSync);
  if (!stats?.isDirectory()) return stats ? [{ path, size: stats.size, mtimeMs: stats.mtimeMs }] : [];
  return (unlessSystemError(() => readdirSync(path)) ?? []).flatMap((name) => filesAt(join(path, name)));
}

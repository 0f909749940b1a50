import type { Site } from "../../engine/records/run.ts";
import type { Store } from "../../store/store.ts";

/** A program that is about to be confined. */
export interface Confinee {
  desk: Store;
  /** The runner's own environment. */
  env: NodeJS.ProcessEnv;
  project: string | undefined;
  site: Site | undefined;
  purpose: "agent" | "setup" | "check" | "teardown" | "hook" | "stage";
  /** Whose worktree it works in. Only a writer's changes last, and nothing of a writer may reach a check. */
  side: "writer" | "check" | "reader";
  /** Its worktree, or its folder where it has none. */
  worktree: string;
  /** Set if `worktree` is a folder of the user's own, with what the job may do there. */
  usersFolder?: "read" | "write";
  /** The folder of its process, with its input and output. */
  folder: string;
}

/**
 * What a confined program may do with a path and all beneath it. The deepest rule holds, and of two for one path
 * the later. A `private` folder is empty and writable, and goes with the program.
 */
export interface PathRule {
  path: string;
  access: "write" | "read" | "hidden" | "private";
  /** What appears at `path` in place of what is there. Only Linux can do this. */
  from?: string;
}

/** One part of a confinement. Everything that no rule covers is read-only. */
export interface SandboxAccess {
  rules?: PathRule[];
  /** Added to the program's environment. */
  env?: Record<string, string>;
  /** Puts something around the whole sandbox, and so outside it. */
  wrap?(sandbox: Started): Started;
}

export interface Started {
  argv: string[];
  env: Record<string, string>;
}

export function rulesFor(access: PathRule["access"], paths: string[]): PathRule[] {
  return paths.map((path) => ({ path, access }));
}

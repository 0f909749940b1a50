import { existsSync } from "node:fs";
import { isWithin, realPath } from "../../base/paths.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import type { Registry } from "../../engine/registry.ts";
import { runTeardown, teardownOf } from "../../engine/seat-teardown.ts";
import { restoreCopies } from "../../engine/workspaces/idle-copies.ts";
import { readGitFile } from "../../git/layout.ts";
import { isUnfinished, registrationAt } from "../../git/registrations.ts";
import type { Worktree } from "../../git/worktree-list.ts";
import { removeWorktree } from "../../git/worktrees.ts";
import { type LocatedProcess, locateProcesses } from "../../process/table.ts";
import type { Lock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import type { Records } from "./records.ts";

/** One project, as `gc` found it. */
export interface Grounds extends OpenProject {
  desk: Store;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  warn(text: string): void;
  registry: Registry;
  records: Records;
  /** With the main one. */
  worktrees: Worktree[];
  occupants: LocatedProcess[];
}

/** What keeps any worktree, whatever it was made for. `path` is a real path. */
export async function obstacleIn(grounds: Grounds, path: string): Promise<string | undefined> {
  const registration = await registrationAt(grounds.project.repository, path);
  if (!registration) return "it is no linked worktree";
  if (readGitFile(registration.gitDir, "locked") !== undefined && !isUnfinished(registration)) {
    return "it is locked with git worktree lock";
  }

  const occupant = grounds.occupants.find(({ cwd }) => isWithin(path, cwd));
  if (occupant) return `process ${occupant.pid} is at work there`;

  // Git's status is silent about a checkout in an ignored folder.
  const others = [realPath(grounds.desk.root), ...grounds.worktrees.map((worktree) => worktree.path)];
  const inner = others.find((other) => other !== path && isWithin(path, other) && existsSync(other));
  return inner && `${inner} lies inside it`;
}

/** The same grounds with the processes of this moment. */
export function revisited(grounds: Grounds): Grounds {
  return { ...grounds, occupants: locateProcesses() };
}

/** Runs `teardown` in a worktree whose lease the caller holds, and removes it. */
export async function dismantle(
  grounds: Grounds,
  worktree: string,
  lease: Lock,
  teardown = teardownOf(grounds.project),
): Promise<undefined> {
  const { desk, project, env, signal, warn, repository } = grounds;
  if (existsSync(worktree)) {
    await restoreCopies(worktree);
    await runTeardown(
      { desk, project, env, signal, warn, seat: { worktree }, holds: [lease] },
      repository,
      teardown,
    );
  }
  await removeWorktree(grounds.project.repository, worktree);
}

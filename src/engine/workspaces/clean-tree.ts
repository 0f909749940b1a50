import { existsSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../../base/names.ts";
import { isWithin, realPath } from "../../base/paths.ts";
import { dataFolder } from "../../desk/locate.ts";
import { cutLinksInto } from "../../git/links.ts";
import { clearThrowaway, ensureDetachedWorktree } from "../../git/worktrees.ts";
import type { Lock } from "../../store/lock.ts";
import { requireSite, type Site } from "../records/run.ts";
import { type FailedStep, runSteps } from "../shell.ts";
import type { Work } from "../work.ts";
import { copyFiles, findNamedFiles } from "./copy.ts";
import { leaseWorktree } from "./lease.ts";
import { runTeardown } from "./removal.ts";

// A clean tree stands for a fresh clone: it is made for one command, and nothing of it outlasts that command.

export interface CleanTree {
  worktree: string;
  lease: Lock;
}

/** Never inside the user's checkout, since many tools look for packages and settings in the folders above. */
export function cleanTreesFolder(
  env: NodeJS.ProcessEnv,
  { repository, checkout, worktrees }: Pick<Site, "repository" | "checkout" | "worktrees">,
): string {
  const isInside = [repository, checkout].some((folder) => isWithin(realPath(folder), realPath(worktrees)));
  return isInside ? join(dataFolder(env), "worktrees", `checks-${digest(repository, 6)}`) : worktrees;
}

export function cleanTreePath({ env, run }: Pick<Work, "env" | "run">, job: string): string {
  return join(cleanTreesFolder(env, requireSite(run)), `.run-${job}`);
}

export async function leaseCleanTree(work: Work): Promise<CleanTree> {
  const worktree = cleanTreePath(work, work.job.id);
  return { worktree, lease: await leaseWorktree(work.desk, worktree, work.signal) };
}

/** Checks the commit out anew, whatever an earlier attempt left there. */
export async function checkOutAfresh(work: Work, { worktree }: CleanTree, commit: string): Promise<void> {
  const { repository } = requireSite(work.run);
  await clearThrowaway(repository, worktree);
  await ensureDetachedWorktree(repository, { path: worktree, commit });
}

/** Brings what `copy` names into a new checkout, and runs `setup`. Gives a `setup` that failed. */
export async function setUp(
  work: Work,
  { worktree, lease }: CleanTree,
  setup = requireSite(work.run).setup,
): Promise<FailedStep | undefined> {
  const site = requireSite(work.run);
  const elsewhere = [site.repository, site.checkout].filter((folder) => folder !== work.env.HOME);
  await cutLinksInto(worktree, [...elsewhere, site.worktrees]);
  copyFiles(site, await findNamedFiles(work, site, worktree), worktree);
  return runSteps(work, "setup", setup, { cwd: worktree, holds: [lease] });
}

/** Runs `teardown` and removes the tree. The lease stays with the caller. */
export async function clearCleanTree(work: Work, { worktree, lease }: CleanTree): Promise<void> {
  const { repository } = requireSite(work.run);
  try {
    if (existsSync(worktree)) {
      // What `setup` started must end even if the command was stopped.
      await runTeardown(work.withSignal(new AbortController().signal), worktree, lease);
    }
  } finally {
    await clearThrowaway(repository, worktree);
  }
}

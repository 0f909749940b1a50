import { removeWorktree } from "../../git/worktrees.ts";
import type { Lock } from "../../store/lock.ts";
import type { LeftOut } from "../records/result.ts";
import { requireSite } from "../records/run.ts";
import { describeExit, runSteps } from "../shell.ts";
import type { Work } from "../work.ts";
import { restoreCopies } from "./idle-copies.ts";
import { saveLeftOut } from "./left-out.ts";
import { hasWorktree } from "./writer.ts";

/**
 * Runs `teardown` in a worktree that is still there, and removes it. The caller holds its lease.
 * Gives what a writer left there that no commit holds.
 */
export async function takeDown(work: Work, worktree: string, lease: Lock): Promise<LeftOut | undefined> {
  const { repository, teardown } = requireSite(work.run);
  const { place } = work.job;
  const isWriters = place?.kind === "branch" && place.worktree === worktree;
  const isThere = (isWriters || teardown.length > 0) && (await hasWorktree(repository, worktree));

  const saved = isThere && isWriters ? await saveLeftOut(work.desk, worktree) : undefined;
  if (saved?.isNews) work.notice(saved.notice);

  if (isThere && teardown.length > 0) {
    await restoreCopies(worktree, work.run.site);
    await runTeardown(work, worktree, lease);
  }
  await removeWorktree(repository, worktree);
  return saved?.left_out;
}

/** A `teardown` that fails is only reported, since the worktree goes all the same. */
export async function runTeardown(work: Work, worktree: string, lease: Lock): Promise<void> {
  const { teardown } = requireSite(work.run);
  const failed = await runSteps(work, "teardown", teardown, { cwd: worktree, holds: [lease] });
  if (failed) work.notice(`The teardown \`${failed.command}\` ${describeExit(failed)}. See ${failed.log}`);
}

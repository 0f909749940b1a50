import { removeWorktree } from "../../git/worktrees.ts";
import type { Lock } from "../../store/lock.ts";
import type { Work } from "../engine/work.ts";
import { describeExit, runSteps } from "../process/shell.ts";
import { requireSite } from "../records/root.ts";
import { hasWorktree } from "./writer.ts";

/** Runs `teardown` in a worktree that is still there, and removes it. The caller holds its lease. */
export async function takeDown(work: Work, worktree: string, lease: Lock): Promise<void> {
  const { repository, teardown } = requireSite(work.root);
  if (teardown.length > 0 && (await hasWorktree(repository, worktree))) {
    const failed = await runSteps(work, "teardown", teardown, { cwd: worktree, holds: [lease] });
    if (failed) work.notice(`The teardown \`${failed.command}\` ${describeExit(failed)}. See ${failed.log}`);
  }
  await removeWorktree(repository, worktree);
}

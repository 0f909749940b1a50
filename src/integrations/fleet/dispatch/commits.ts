import { Refusal } from "../../../base/refusal.ts";
import type { Work } from "../../../engine/work.ts";
import { leaseWorktree } from "../../../engine/workspaces/lease.ts";
import { followBranch, moveBranch } from "../../../git/move-branch.ts";
import { fetchRefs } from "../../../git/remote.ts";
import { branchTip, isAncestor, resolveCommit } from "../../../git/repository.ts";
import { type Receipt, returnedRef } from "../payload.ts";
import type { Dispatch } from "./dispatch-record.ts";

/** Brings a writer's branch, and its worktree if there is one, forward to the commit that came back. */
export async function takeCommit(work: Work, dispatch: Dispatch, receipt: Receipt): Promise<void> {
  const { desk, env, signal, job } = work;
  if (job.place?.kind !== "branch" || !dispatch.refs) return;
  const { repository, remote } = dispatch.refs;
  const { branch, worktree, start } = job.place;
  const { returned } = receipt;

  if (returned && !(await resolveCommit(repository, returned.commit))) {
    await fetchRefs(repository, remote, [returnedRef(dispatch.parcel, returned.delivery)], { env, signal });
  }

  const lease = await leaseWorktree(desk, worktree, signal);
  try {
    const from = await branchTip(repository, branch);
    const to = returned?.commit ?? from ?? start;
    const obstacle = await advance(repository, { branch, from, to }, dispatch.head);
    if (obstacle === undefined) return;

    const message = `The work of ${receipt.worker} came back as ${to.slice(0, 12)}, but cannot go on ${branch}.`;
    throw new Refusal("branch-changed", `${message} ${obstacle}`, {
      hint: `Put that right, and the work is taken up without running again: deskmoot resume ${job.root} --queue <url>`,
    });
  } finally {
    lease.release();
  }
}

/** Gives what is in the way. `sent` is where the branch stood when the job went out. */
async function advance(
  repository: string,
  { branch, from, to }: { branch: string; from: string | undefined; to: string },
  sent: string | undefined,
): Promise<string | undefined> {
  if (from === to) return undefined;

  if (from && (await isAncestor(repository, from, to))) {
    const landing = await moveBranch(repository, { branch, from, to, guard: () => {} });
    if (landing.outcome === "blocked") return `In ${landing.checkout}: ${landing.reason}`;
    if (landing.outcome === "moved") return undefined;
  } else if (from === undefined || from === sent) {
    // The branch is new, or its writer rewrote commits, as it may here.
    await followBranch(repository, { branch, from, to });
    return undefined;
  } else if (await isAncestor(repository, to, from)) {
    return undefined;
  }
  return `The branch has gained other commits; join them with \`git merge ${to.slice(0, 12)}\`.`;
}

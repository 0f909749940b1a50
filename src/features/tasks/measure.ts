import type { Seat } from "../../desk/seats/seat.ts";
import type { Task } from "../../desk/tasks/task.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import type { Delivery } from "../../engine/records/result.ts";
import { measureBranch, requireTip } from "../../engine/workspaces/delivery.ts";
import { trackedTip } from "../../git/remote.ts";
import { type ResolvedPolicy, resolveGate } from "./policy.ts";
import type { ReviewSetting } from "./read-review-setting.ts";
import { targetOf } from "./task-branch.ts";

export interface Measurement {
  policy: ResolvedPolicy & { review: ReviewSetting };
  delivery: Delivery;
  targetTip: string;
}

/** A task's branch against its target, under the policy of that target, which no driver has written. */
export async function measureTask(
  open: OpenProject,
  task: Task,
  { branch, worktree }: Seat,
  env: NodeJS.ProcessEnv,
): Promise<Measurement> {
  const { repository, land, remote = "origin" } = open.project;
  const target = targetOf(open, task, undefined);
  const asPull = (task.run?.land ?? land) === "pr";
  const fetched = asPull ? await trackedTip(repository, { remote, branch: target }) : undefined;
  const commit = fetched ?? (await requireTip(repository, target));

  const policy = await resolveGate(open, task.run ?? {}, { commit, worktree }, env);
  const place = { branch, target, remote: fetched && remote, checks: policy.checks };
  return { policy, delivery: await measureBranch(policy.site, place), targetTip: commit };
}

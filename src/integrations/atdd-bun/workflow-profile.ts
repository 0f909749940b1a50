import { existsSync } from "node:fs";
import { Refusal } from "../../base/refusal.ts";
import { short } from "../../base/wording.ts";
import { isSameBrief } from "../../desk/gate/gate.ts";
import type { Obstacle } from "../../desk/gate/obstacle.ts";
import { hasWorkflowProfile } from "../../desk/projects/atdd-bun.ts";
import { findProject } from "../../desk/projects/project.ts";
import { findSeat, type Seat } from "../../desk/seats/seat.ts";
import { readReviews } from "../../desk/tasks/reviews.ts";
import { type Task, taskName } from "../../desk/tasks/task.ts";
import { isHalfDone } from "../../git/registrations.ts";
import { branchTip } from "../../git/repository.ts";
import { readStatus } from "../../git/status.ts";
import type { Store } from "../../store/store.ts";

/** Under ATDD Bun's `workflow` profile, a task is done only on an approval of what its worktree holds. */
export async function requireProfileApproval(desk: Store, task: Task): Promise<void> {
  const seat = task.assignee === undefined ? undefined : findSeat(desk, task.assignee);
  const repository = findProject(desk, task.project)?.repository;
  // The primary checkout counts too, since the assignee can edit or delete its own copy.
  if (![seat?.worktree, repository].some(hasWorkflowProfile)) return;

  const name = taskName(task);
  const hint = `Have it reviewed: deskmoot behavioral-review launch ${task.project}/${task.id} --by ${task.coordinator}`;
  const last = readReviews(desk, task.project, task.id).at(-1);
  if (last?.result?.decision !== "APPROVE") {
    const found = last ? `the last one is ${last.result?.decision ?? "pending"}` : "it has none";
    const message = `The workflow profile needs a review of ${name} that says APPROVE, and ${found}.`;
    throw new Refusal(last ? "not-approved" : "unreviewed", message, { hint });
  }
  if (!isSameBrief(last.input.task, task)) {
    throw new Refusal("stale-approval", `The brief or criteria of ${name} changed after its approval.`, {
      hint,
    });
  }

  const head = seat && (await deliveredCommit(seat, repository));
  if (head === undefined || head === last.delivery_head) return;
  const message = `Task ${name} changed after its review: approved ${short(last.delivery_head)}, now ${short(head)}.`;
  throw new Refusal("stale-approval", message, { hint });
}

/** The same rule, as the gate lists it. */
export async function profileObstacle(desk: Store, task: Task): Promise<Obstacle | undefined> {
  try {
    await requireProfileApproval(desk, task);
    return undefined;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { code: error.code, message: error.message, hint: error.hint ?? "" };
  }
}

/** Undefined once both worktree and branch have been cleared away. */
async function deliveredCommit(seat: Seat, repository: string | undefined): Promise<string | undefined> {
  if (!existsSync(seat.worktree) || (repository && (await isHalfDone(repository, seat.worktree)))) {
    return repository === undefined ? undefined : branchTip(repository, seat.branch);
  }

  const { head, loose } = await readStatus(seat.worktree);
  if (loose.length === 0) return head;
  const message = `${seat.worktree} holds uncommitted work, such as ${loose[0]?.path}, that no review has seen.`;
  throw new Refusal("dirty", message, { hint: "Remove it, or commit it and have it reviewed." });
}

import { existsSync } from "node:fs";
import { Refusal } from "../../base/refusal.ts";
import { short } from "../../base/wording.ts";
import { resolveAddress } from "../../desk/seats/address.ts";
import { readSeat, type Seat } from "../../desk/seats/seat.ts";
import { openCommand } from "../../desk/tasks/rules.ts";
import { type Task, taskName } from "../../desk/tasks/task.ts";
import { readStatus } from "../../git/status.ts";
import type { Store } from "../../store/store.ts";

/** The driver's seat, and the commit that is all that its worktree holds. */
export async function cleanDelivery(desk: Store, task: Task): Promise<{ driver: Seat; head: string }> {
  if (task.assignee === undefined) {
    const message = `Task ${taskName(task)} has no assignee, so there is no work to review.`;
    throw new Refusal("no-assignee", message, { hint: openCommand(task) });
  }

  const driver = readSeat(desk, resolveAddress(desk, task.assignee));
  const { address, worktree } = driver;
  if (!existsSync(worktree)) {
    throw new Refusal("no-worktree", `The worktree of ${address} is missing: ${worktree}`, {
      hint: "deskmoot doctor",
    });
  }

  const { head, branch, loose } = await readStatus(worktree);
  if (loose.length > 0) {
    const message = `${worktree} holds uncommitted work, such as ${loose[0]?.path}, but a review is of one commit.`;
    throw new Refusal("dirty", message, { hint: "Commit it or remove it, and repeat the command." });
  }
  if (branch !== driver.branch) {
    throw new Refusal("wrong-branch", `${worktree} is not on ${driver.branch}, the branch of ${address}.`, {
      hint: `Switch it back to ${driver.branch}, and repeat the command.`,
    });
  }
  return { driver, head };
}

export async function requireDeliveryAt(
  desk: Store,
  task: Task,
  commit: string,
  hint: string,
): Promise<Seat> {
  const { driver, head } = await cleanDelivery(desk, task);
  if (head === commit) return driver;

  const message = `Task ${taskName(task)} changed during its review: it was at ${short(commit)}, now ${short(head)}.`;
  throw new Refusal("stale-review", message, { hint });
}

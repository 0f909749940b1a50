import { existsSync } from "node:fs";
import { digest } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { listTasks, taskName } from "../../desk/tasks/task.ts";
import type { DeliverOptions } from "../../features/run/options.ts";
import type { DeliverRequest } from "../../features/run/plan.ts";
import { withLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { requireIdle } from "./idle.ts";
import { findOccupant } from "./occupant.ts";

/** Calls `begin` if nobody is at work in the seat. Of two runs that ask at once, the second sees the first. */
export function inVacantWorktree<R>(
  desk: Store,
  { task, isDraft }: Pick<DeliverRequest, "task" | "isDraft">,
  { claim, place }: DeliverOptions,
  begin: () => Promise<R>,
): Promise<R> {
  if (isDraft && !existsSync(place.worktree)) return begin();

  return withLock(seatLockFile(desk, claim.assignee), async () => {
    for (const other of listTasks(desk, task.project).rows) {
      if (other.assignee === claim.assignee) requireIdle(desk, other);
    }

    await requireNoLiveAgent(desk, { claim, place }, `deskmoot run --task ${taskName(task)}`);
    return begin();
  });
}

/** Held by whoever is about to put an agent to work in the seat. */
export function seatLockFile(desk: Store, address: string): string {
  return desk.local("locks", "seats", `${digest(address, 16)}.lock`);
}

export async function requireNoLiveAgent(
  desk: Store,
  { claim, place }: Pick<DeliverOptions, "claim" | "place">,
  command: string,
): Promise<void> {
  const agent = await findOccupant(desk, { address: claim.assignee, worktree: place.worktree });
  if (!agent) return;

  const message = `${agent} is at work for ${claim.assignee}, so no run may write in ${place.worktree}.`;
  throw new Refusal("live-agent", message, {
    hint: `Let that agent do the task, or end it and repeat: ${command}`,
  });
}

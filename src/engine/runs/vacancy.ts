import { existsSync } from "node:fs";
import { digest } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { listTasks, type TaskRow, taskName } from "../../desk/tasks/task.ts";
import { withLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import type { Context } from "../context.ts";
import { findLiveAgent } from "../workspaces/live-agent.ts";
import { requireIdle } from "./state.ts";

/** A seat and the worktree that a run would write in for it. */
interface Workplace {
  claim: { assignee: string };
  place: { worktree: string };
}

type Asker = Pick<Context, "env" | "registry">;

/** Calls `begin` if nobody is at work in the seat. Of two runs that ask at once, the second sees the first. */
export function inVacantWorktree<R>(
  context: Asker,
  desk: Store,
  { task, isDraft }: { task: TaskRow; isDraft?: boolean },
  { claim, place }: Workplace,
  begin: () => Promise<R>,
): Promise<R> {
  if (isDraft && !existsSync(place.worktree)) return begin();

  return withLock(seatLockFile(desk, claim.assignee), async () => {
    for (const other of listTasks(desk, task.project).rows) {
      if (other.assignee === claim.assignee) requireIdle(desk, other);
    }

    await requireNoLiveAgent(context, desk, { claim, place }, `deskmoot run --task ${taskName(task)}`);
    return begin();
  });
}

/** Held by whoever is about to put an agent to work in the seat. */
export function seatLockFile(desk: Store, address: string): string {
  return desk.local("locks", "seats", `${digest(address, 16)}.lock`);
}

export async function requireNoLiveAgent(
  context: Asker,
  desk: Store,
  { claim, place }: Workplace,
  command: string,
): Promise<void> {
  const agent = await findOccupant(context, desk, { address: claim.assignee, worktree: place.worktree });
  if (!agent) return;

  const message = `${agent} is at work for ${claim.assignee}, so no run may write in ${place.worktree}.`;
  throw new Refusal("live-agent", message, {
    hint: `Let that agent do the task, or end it and repeat: ${command}`,
  });
}

/** Describes an agent among this machine's processes or, failing that, one that a feature finds in the seat. */
export async function findOccupant(
  { env, registry }: Asker,
  desk: Store,
  { address, worktree }: { address: string; worktree: string },
): Promise<string | undefined> {
  let agent = findLiveAgent(desk, address, worktree);
  for (const { findAgent } of registry) agent ??= await (await findAgent?.())?.(desk, address, env);
  return agent;
}

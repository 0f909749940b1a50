import { digest, now } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { checkpointFailure, checkpointRetirement, tasksOfSeat } from "../../desk/coordination/retirement.ts";
import { readProject } from "../../desk/projects/project.ts";
import { readSeat, type Seat, updateSeat } from "../../desk/seats/seat.ts";
import { readSettings } from "../../desk/settings.ts";
import type { TaskRow } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { requireIdle } from "../../engine/runs/state.ts";
import { leaseWorktree } from "../../engine/workspaces/occupancy.ts";
import { type Lock, withLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { requireUnoccupied } from "./vacancy.ts";
import { vacateWorktree } from "./vacate.ts";

interface Retirement {
  address: string;
  /** Refuses, or names the task to cite. Asked again before each step that cannot be undone. */
  admit(seat: Seat, tasks: TaskRow[]): string;
  /** Runs once the worktree is gone, before the seat is marked. */
  conclude?(): void;
}

/** Worktree, checkpoint, task, seat: in this order a kill leaves a sound Desk and a command to repeat. */
export async function retireSeat(context: Context, desk: Store, retirement: Retirement): Promise<Seat> {
  const { address, admit, conclude } = retirement;
  const { env, signal, warn } = context;

  async function retire(turn: Lock): Promise<Seat> {
    const seat = readSeat(desk, address);
    const project = readProject(desk, seat.project);
    const tasks = tasksOfSeat(desk, seat);
    const task = admit(seat, tasks);
    for (const each of tasks) requireIdle(desk, each);
    await requireUnoccupied(desk, { project, seat }, env);

    const guard = (): string => admit(readSeat(desk, address), tasksOfSeat(desk, seat));
    const lease = await leaseAtOnce(desk, seat);
    try {
      const departure = { desk, project, seat, tasks, env, signal, warn, guard, holds: [turn, lease] };
      const summary = await vacateWorktree(departure).catch((error: unknown) => {
        if (error instanceof Refusal) checkpointFailure(desk, address, task, error);
        throw error;
      });

      checkpointRetirement(desk, address, guard(), summary);
      conclude?.();
      return updateSeat(desk, address, (current) => ({
        ...current,
        retired: { task: guard(), completed_at: now(), summary },
      }));
    } finally {
      lease.release();
    }
  }

  const seat = await withLock(desk.local("locks", "retiring", `${digest(address, 16)}.lock`), retire, signal);
  await closeWorkspace(context, desk, seat);
  return seat;
}

async function closeWorkspace(context: Context, desk: Store, seat: Seat): Promise<void> {
  if (seat.role !== "driver" || !readSettings(desk).multiplexer?.close_inactive) return;

  const { closeRetired } = await import("./projection/desk.ts");
  for (const warning of await closeRetired(desk, seat, context.env)) context.warn(warning);
}

async function leaseAtOnce(desk: Store, { worktree }: Seat): Promise<Lock> {
  try {
    return await leaseWorktree(desk, worktree, AbortSignal.abort());
  } catch (error) {
    if (!(error instanceof Error) || error.name !== "AbortError") throw error;
    throw new Refusal("running", `A job is at work in ${worktree}.`, {
      hint: "Wait for it to end, or find it with `deskmoot job list` and cancel it.",
    });
  }
}

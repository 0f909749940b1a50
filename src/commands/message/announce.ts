import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Seat } from "../../desk/seats/seat.ts";
import type { Context } from "../../engine/context.ts";
import { BOUND_REACHED, readUntold, wakesLeft } from "../../features/live-seats/notify/due.ts";
import { notifierLock, readNotices } from "../../features/live-seats/notify/record.ts";
import { tryLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";

/** Has the seat's pane told of new mail in the thread. */
export async function announce(desk: Store, context: Context, seat: Seat, thread: string): Promise<void> {
  const { address } = seat;
  const notices = readNotices(desk, address);
  if (notices.attached_at !== seat.runtime?.attached_at || wakesLeft(notices, thread) > 0) {
    return startCourier(desk, context, address);
  }
  context.warn(
    `${address} is not woken, and the mail stays pending. ${BOUND_REACHED} Send no mere acknowledgements.`,
  );
}

/** For a seat that has just been given a pane. */
export async function announcePending(desk: Store, context: Context, seat: Seat): Promise<void> {
  if (readUntold(desk, seat).due.length > 0) await startCourier(desk, context, seat.address);
}

/** In a process of its own, so that no host can hold up the command. */
async function startCourier(desk: Store, { selfCommand, env }: Context, address: string): Promise<void> {
  const lock = tryLock(notifierLock(desk, address));
  if (!lock) return;
  lock.release();

  const [program = process.execPath, ...args] = selfCommand;
  const courier = spawn(program, [...args, "notify", address, "--wait", "--root", desk.root], {
    cwd: desk.root,
    // With its sender's seat or job in its environment, it would pass for a part of them.
    env: { ...env, ATDD_WORKFLOW_SEAT: undefined, DESKMOOT_JOB: undefined, DESKMOOT_ATTEMPT: undefined },
    detached: true,
    stdio: "ignore",
  });
  courier.unref();
  await once(courier, "spawn");
}

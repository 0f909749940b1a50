import { acquireLock } from "../store/lock.ts";
import type { Store } from "../store/store.ts";
import type { Context } from "./context.ts";
import { cancelRun } from "./control.ts";
import { sendOwedEvents } from "./events/notify.ts";
import { runLockFile } from "./records/run.ts";

/** Cancels a run and waits for its runner, whose commit or landing must end one way or the other first. */
export async function stopRun(context: Context, desk: Store, id: string, reason: string): Promise<void> {
  await cancelRun(desk, id, reason);
  (await acquireLock(runLockFile(desk, id), context.signal)).release();
  await sendOwedEvents(context, desk);
}

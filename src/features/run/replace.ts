import type { Task } from "../../desk/tasks/task.ts";
import { beginRoot } from "../../engine/conduct.ts";
import type { HeldRoot } from "../../engine/conductor.ts";
import type { Context } from "../../engine/context.ts";
import { cancelRoot } from "../../engine/control.ts";
import { type RootSpec, rootLockFile } from "../../engine/records/run.ts";
import { requireSandboxFor } from "../../engine/require-sandbox.ts";
import { stillRunning } from "../../engine/runs/idle.ts";
import { lastRunOf } from "../../engine/runs/state.ts";
import { tryLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";

/** Begins a root in place of the task's last one, which cannot be resumed meanwhile. */
export async function replaceRun(
  context: Context,
  desk: Store,
  task: Task,
  spec: RootSpec,
): Promise<HeldRoot> {
  const last = lastRunOf(desk, task);
  if (!last) return beginRoot(context, desk, spec);

  const lock = tryLock(rootLockFile(desk, last.id));
  if (!lock) throw stillRunning(task, last.id);
  try {
    await requireSandboxFor(context, desk, spec);
    await cancelRoot(desk, last.id, `Run ${spec.id} took the task over.`);
    return await beginRoot(context, desk, spec);
  } finally {
    lock.release();
  }
}

import type { Task } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { cancelRun } from "../../engine/control.ts";
import { beginRun, type HeldRun } from "../../engine/drive-run.ts";
import { type RunSpec, runLockFile } from "../../engine/records/run.ts";
import { requireSandboxFor } from "../../engine/require-sandbox.ts";
import { stillRunning } from "../../engine/runs/idle.ts";
import { lastRunOf } from "../../engine/runs/state.ts";
import { tryLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";

/** Begins a run in place of the task's last one, which cannot be resumed meanwhile. */
export async function replaceRun(context: Context, desk: Store, task: Task, spec: RunSpec): Promise<HeldRun> {
  const last = lastRunOf(desk, task);
  if (!last) return beginRun(context, desk, spec);

  const lock = tryLock(runLockFile(desk, last.id));
  if (!lock) throw stillRunning(task, last.id);
  try {
    await requireSandboxFor(context, desk, spec);
    await cancelRun(desk, last.id, `Run ${spec.id} took the task over.`);
    return await beginRun(context, desk, spec);
  } finally {
    lock.release();
  }
}

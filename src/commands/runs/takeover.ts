import { type Task, type TaskRow, taskName } from "../../desk/task.ts";
import { cancelRoot, hasLiveProcess, rootState } from "../../jobs/control.ts";
import { readJobs } from "../../jobs/job.ts";
import { findRoot, type RootSpec, rootLockFile } from "../../jobs/root.ts";
import { tryLock } from "../../store/lock.ts";
import { Refusal } from "../../store/refusal.ts";
import type { Store } from "../../store/store.ts";
import type { Context } from "../context.ts";
import { beginRoot, type HeldRoot } from "./conduct.ts";

/** Refuses while the task's last run still has a runner or an agent at work. */
export function requireIdle(desk: Store, task: TaskRow): void {
  const last = task.run && findRoot(desk, task.run.root);
  if (!last) return;

  const state = rootState(desk, last);
  if (state === "running" || state === "elsewhere") throw stillRunning(task, last.id);
  if (state === "interrupted" && readJobs(desk, last.id).some(({ id }) => hasLiveProcess(desk, id))) {
    throw new Refusal("running", `The runner of ${taskName(task)} is gone, but its job is still at work.`, {
      hint: `deskmoot resume ${last.id}`,
    });
  }
}

/** Begins a root in place of the task's last one, which cannot be resumed meanwhile. */
export async function takeOver(context: Context, desk: Store, task: Task, spec: RootSpec): Promise<HeldRoot> {
  const last = task.run && findRoot(desk, task.run.root);
  if (!last) return beginRoot(context, desk, spec);

  const lock = tryLock(rootLockFile(desk, last.id));
  if (!lock) throw stillRunning(task, last.id);
  try {
    await cancelRoot(desk, last.id, `Run ${spec.id} took the task over.`);
    return await beginRoot(context, desk, spec);
  } finally {
    lock.release();
  }
}

function stillRunning(task: TaskRow, root: string): Refusal {
  return new Refusal("running", `Task ${taskName(task)} is being run already.`, {
    hint: `Watch it with \`deskmoot job logs ${root} --follow\`, or stop it with \`deskmoot job cancel ${root}\`.`,
  });
}

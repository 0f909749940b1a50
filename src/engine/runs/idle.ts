import { Refusal } from "../../base/refusal.ts";
import { type TaskRow, taskName } from "../../desk/tasks/task.ts";
import type { Store } from "../../store/store.ts";
import { hasLiveProcess, runState } from "../control.ts";
import { readJobs } from "../records/job.ts";
import { belongsElsewhere } from "../records/ownership.ts";
import { lastRunOf } from "./state.ts";

/** Refuses while the task's last run still has a runner or an agent at work. */
export function requireIdle(desk: Store, task: TaskRow): void {
  const last = lastRunOf(desk, task);
  if (!last) return;

  const state = runState(desk, last);
  if (state === "elsewhere") throw belongsElsewhere(last);
  if (state === "running") throw stillRunning(task, last.id);
  if (state === "interrupted" && readJobs(desk, last.id).some(({ id }) => hasLiveProcess(desk, id))) {
    throw new Refusal("running", `The runner of ${taskName(task)} is gone, but its job is still at work.`, {
      hint: `deskmoot resume ${last.id}`,
    });
  }
}

export function stillRunning(task: TaskRow, runId: string): Refusal {
  return new Refusal("running", `Task ${taskName(task)} is being run already.`, {
    hint: `Watch it with \`deskmoot job logs ${runId} --follow\`, or stop it with \`deskmoot job cancel ${runId}\`.`,
  });
}

import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../base/refusal.ts";
import { alreadyFinished, findTask, isFinished, type TaskRow, taskName } from "../../desk/tasks/task.ts";
import { type Lock, tryLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { readJobs } from "../records/job.ts";
import { belongsElsewhere, findRun, type Run, type RunRow, readRun, runLockFile } from "../records/run.ts";
import { hasLiveProcess, type RunState, runState } from "./control.ts";

export function lastRunOf(desk: Store, task: TaskRow): Run | undefined {
  return task.run && findRun(desk, task.run.root);
}

/** The run has stopped short of its goal, and `resume` can take it further. */
export function isHalted({ end }: Pick<Run, "end">): boolean {
  return end?.outcome === "paused" || end?.outcome === "failed";
}

export function isAtWork(state: RunState | undefined): boolean {
  return state === "running" || state === "elsewhere" || state === "queued";
}

/** Why a run that held its task must not be taken up again, if the task has moved on without it. */
export function taskMovedOn(desk: Store, run: RunRow): Refusal | undefined {
  const task = run.project && run.task && findTask(desk, run.project, run.task);
  if (!task) return undefined;

  const name = `${run.project}/${run.task}`;
  if (task.discarded) {
    return new Refusal("discarded", `Task ${name} was discarded.`, { hint: `deskmoot run --task ${name}` });
  }
  if (isFinished(task) && !task.landed) return alreadyFinished(task);
  if (!task.run || task.run.root === run.id) return undefined;

  return new Refusal("replaced", `Run ${task.run.root} has since taken ${name} over.`, {
    hint: `deskmoot resume ${name}`,
  });
}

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

const PATIENCE_MS = 10_000;
const POLL_MS = 20;

/**
 * The run's lock, unless a runner is at work on it. A runner records the end before it frees the lock, so one
 * that is only leaving is waited for. One that takes the run further is not.
 */
export async function lockIfIdle(desk: Store, { id, end, ended_at }: Run): Promise<Lock | undefined> {
  const giveUpAt = performance.now() + PATIENCE_MS;

  for (;;) {
    const lock = tryLock(runLockFile(desk, id));
    if (lock || !end || performance.now() > giveUpAt) return lock;

    await sleep(POLL_MS);
    if (readRun(desk, id).ended_at !== ended_at) return undefined;
  }
}

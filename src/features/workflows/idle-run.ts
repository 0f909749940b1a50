import { compact } from "../../base/collections.ts";
import { digest } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { readJobs } from "../../engine/records/job.ts";
import { type Run, readRun } from "../../engine/records/run.ts";
import type { HeldRun } from "../../engine/runner/drive-run.ts";
import { runState } from "../../engine/runs/control.ts";
import { lockIfIdle } from "../../engine/runs/state.ts";
import { withLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { findWorkflowRun } from "./status.ts";

/**
 * Calls `change` with the label's run, if it has one, locked and with nobody at work on it.
 * Of two callers at once, the second sees what the first did. Unless it throws, `change` owns the lock.
 */
export function withIdleRun<R>(
  desk: Store,
  label: string,
  change: (held: HeldRun | undefined) => Promise<R>,
): Promise<R> {
  return withLock(desk.local("locks", "labels", `${digest(label, 16)}.lock`), async () => {
    const found = compact(findWorkflowRun(desk, label));
    if (!found) return change(undefined);

    const lock = isWorkedOn(desk, found) ? undefined : await lockIfIdle(desk, found);
    if (!lock) {
      throw new Refusal("running", `Workflow ${label} is running already.`, {
        hint: `See \`deskmoot workflow status ${label}\`, or stop it with \`deskmoot job cancel ${found.id}\`.`,
      });
    }
    try {
      return await change({ run: compact(readRun(desk, found.id)), lock });
    } catch (error) {
      lock.release();
      throw error;
    }
  });
}

/** By another machine or the board's workers, neither of whom holds its lock. */
function isWorkedOn(desk: Store, run: Run): boolean {
  const state = runState(desk, run);
  if (state !== "queued") return state === "elsewhere";
  return readJobs(desk, run.id).some((job) => job.state === "running");
}

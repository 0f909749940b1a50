import { compact } from "../../base/compact.ts";
import { digest } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import type { HeldRoot } from "../../engine/conductor.ts";
import { rootState } from "../../engine/control.ts";
import { lockIfIdle } from "../../engine/idle-lock.ts";
import { readJobs } from "../../engine/records/job.ts";
import { type Root, readRoot } from "../../engine/records/run.ts";
import { withLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { findWorkflowRoot } from "./status.ts";

/**
 * Calls `change` with the label's root, if it has one, locked and with nobody at work on it.
 * Of two callers at once, the second sees what the first did. Unless it throws, `change` owns the lock.
 */
export function withIdleRoot<R>(
  desk: Store,
  label: string,
  change: (held: HeldRoot | undefined) => Promise<R>,
): Promise<R> {
  return withLock(desk.local("locks", "labels", `${digest(label, 16)}.lock`), async () => {
    const found = compact(findWorkflowRoot(desk, label));
    if (!found) return change(undefined);

    const lock = isWorkedOn(desk, found) ? undefined : await lockIfIdle(desk, found);
    if (!lock) {
      throw new Refusal("running", `Workflow ${label} is running already.`, {
        hint: `See \`deskmoot workflow status ${label}\`, or stop it with \`deskmoot job cancel ${found.id}\`.`,
      });
    }
    try {
      return await change({ root: compact(readRoot(desk, found.id)), lock });
    } catch (error) {
      lock.release();
      throw error;
    }
  });
}

/** By another machine or the board's workers, neither of whom holds its lock. */
function isWorkedOn(desk: Store, root: Root): boolean {
  const state = rootState(desk, root);
  if (state !== "queued") return state === "elsewhere";
  return readJobs(desk, root.id).some((job) => job.state === "running");
}

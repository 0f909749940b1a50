import { isLocked } from "../../store/lock.ts";
import { machineId } from "../../store/machine.ts";
import type { Store } from "../../store/store.ts";
import type { Job } from "./job-schema.ts";

type Held = Pick<Job, "id" | "state" | "board" | "claimed">;

/** Held by the worker that runs the job, and for a moment by any command that changes whose it is. */
export function claimLockFile(desk: Store, id: string): string {
  return desk.local("locks", "claims", `${id}.lock`);
}

/** A claim by a person or a live agent has no process behind it, so it never lapses. */
export function isClaimedByHand({ state, claimed }: Held): boolean {
  return state === "running" && claimed !== undefined && claimed.machine === undefined;
}

/** Whether the record says that a worker of this machine runs it. Only the lock says if that one lives. */
export function isWithLocalWorker(desk: Store, { state, claimed }: Held): boolean {
  return state === "running" && (claimed === undefined || claimed.machine === machineId(desk));
}

/** A board job whose worker died. It is ready again, whatever its record says. */
export function isAbandoned(desk: Store, job: Held): boolean {
  return job.board === true && isWithLocalWorker(desk, job) && !isLocked(claimLockFile(desk, job.id));
}

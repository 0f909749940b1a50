import { Refusal } from "../../base/refusal.ts";
import { removeLock, tryLock } from "../../store/lock.ts";
import { explainingWriteErrors } from "../../store/write.ts";

/** A second attempt is refused and does not wait, since all that it has checked is about to change. */
export async function withLockOrRefuse<T>(lockFile: string, activity: string, work: () => Promise<T>): Promise<T> {
  const lock = explainingWriteErrors(lockFile, () => tryLock(lockFile));
  if (!lock) {
    throw new Refusal("busy", `Another process is ${activity}.`, { hint: "Let it finish, and look again." });
  }

  try {
    return await work();
  } finally {
    lock.release();
    removeLock(lockFile);
  }
}

import { statSync, writeFileSync } from "node:fs";
import { Refusal, systemCode } from "../../base/refusal.ts";
import type { Store } from "../../store/store.ts";

const INTERVAL_MS = 5 * 60 * 1000;

/** Holds logs and lock files to their caps. Most calls cost one `stat`, and a failure never fails a run. */
export async function keepWithinCaps(desk: Store): Promise<void> {
  const mark = desk.local("tidied");
  try {
    const last = statSync(mark, { throwIfNoEntry: false })?.mtimeMs;
    if (last !== undefined && Math.abs(Date.now() - last) < INTERVAL_MS) return;
    writeFileSync(mark, "");
    if (last === undefined) return;

    const [{ readRecords }, { oldLogs }, { LOCK_AGE_MS, oldLocks }] = await Promise.all([
      import("./leftovers.ts"),
      import("./logs.ts"),
      import("./old-files.ts"),
    ]);
    const records = readRecords(desk);
    const leftovers = [...oldLogs(desk, records), ...oldLocks(desk, records, Date.now() - LOCK_AGE_MS)];
    for (const each of leftovers) await each.remove().catch(requireExpected);
  } catch (error) {
    requireExpected(error);
  }
}

/** `gc` meets the same obstacle, and names it. */
function requireExpected(error: unknown): void {
  if (!(error instanceof Refusal) && !systemCode(error)) throw error;
}

import { availableParallelism } from "node:os";
import { parseDuration } from "../base/time.ts";
import { readSettings } from "../desk/settings.ts";
import type { Store } from "../store/store.ts";

export const DEFAULT_TIMEOUT = "30m";

export interface Limits {
  /** Checks that may run at once on this machine. */
  checks: number;
  /** Jobs that may run at once on this machine, by portfolio id. The others have no limit. */
  agents: Map<string, number>;
  /** Silence after which an agent counts as stalled. */
  idleMs: number;
  /** Further attempts after faults that may pass by themselves. */
  retries: number;
  /** The first wait before such an attempt. */
  backoffMs: number;
}

export function readLimits(desk: Store): Limits {
  const limits = readSettings(desk).limits;
  return {
    // Test runners use several cores each, and suites that fight for them fail for no fault of the change.
    checks: limits?.checks ?? Math.max(1, Math.floor(availableParallelism() / 4)),
    agents: new Map(Object.entries(limits?.agents ?? {})),
    idleMs: parseDuration(limits?.idle ?? "10m"),
    retries: limits?.retries ?? 10,
    backoffMs: parseDuration(limits?.backoff ?? "1s"),
  };
}

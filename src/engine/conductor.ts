import type { Lock } from "../store/lock.ts";
import type { Store } from "../store/store.ts";
import type { Context } from "./context.ts";
import type { Run, RunSpec } from "./records/run.ts";
import type { RunReport } from "./report.ts";

/** A run whose lock this process holds. */
export interface HeldRun {
  run: Run;
  lock: Lock;
}

/** What an action needs to run a run of its own. It is handed over, as importing it would close a cycle. */
export interface Conductor {
  beginRun(context: Context, desk: Store, spec: RunSpec): Promise<HeldRun>;
  conduct(context: Context, desk: Store, held: HeldRun): Promise<RunReport>;
}

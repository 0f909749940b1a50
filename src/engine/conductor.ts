import type { Lock } from "../store/lock.ts";
import type { Store } from "../store/store.ts";
import type { Context } from "./context.ts";
import type { Root, RootSpec } from "./records/run.ts";
import type { RunReport } from "./report.ts";

/** A root whose lock this process holds. */
export interface HeldRoot {
  root: Root;
  lock: Lock;
}

/** What an action needs to run a root of its own. It is handed over, as importing it would close a cycle. */
export interface Conductor {
  beginRoot(context: Context, desk: Store, spec: RootSpec): Promise<HeldRoot>;
  conduct(context: Context, desk: Store, held: HeldRoot): Promise<RunReport>;
}

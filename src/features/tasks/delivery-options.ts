import { readOptions } from "../../engine/flow-options.ts";
import type { Run } from "../../engine/records/run.ts";
import { ORCHESTRA_FLOW, OrchestraSchema } from "../delegation/run-options.ts";
import { type DeliverOptions, DeliverSchema } from "./run-options.ts";

/** How a run that holds a task delivers it. A run that only reads its task has no such options. */
export function deliveryOptionsOf(run: Run): DeliverOptions | undefined {
  if (run.flow === "deliver") return readOptions(run, DeliverSchema);
  if (run.flow !== ORCHESTRA_FLOW || run.task === undefined) return undefined;
  return readOptions(run, OrchestraSchema).ending?.delivery;
}

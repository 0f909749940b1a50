import { readOptions } from "../../engine/flow-options.ts";
import type { Root } from "../../engine/records/run.ts";
import { type DeliverOptions, DeliverSchema } from "../run/options.ts";
import { ORCHESTRA_FLOW, OrchestraSchema } from "./run-options.ts";

/** How a run that holds a task delivers it. A run that only reads its task has no such options. */
export function deliveryOptionsOf(root: Root): DeliverOptions | undefined {
  if (root.flow === "deliver") return readOptions(root, DeliverSchema);
  if (root.flow !== ORCHESTRA_FLOW || root.task === undefined) return undefined;
  return readOptions(root, OrchestraSchema).ending?.delivery;
}

import type { Flow } from "../jobs/flow.ts";
import type { Root } from "../jobs/root.ts";
import { Refusal } from "../store/refusal.ts";
import { deliver } from "./deliver/flow.ts";
import { discard } from "./discard.ts";

const FLOWS = new Map<string, Flow>([
  ["deliver", deliver],
  ["discard", discard],
]);

export function flowOf(root: Root): Flow {
  const flow = FLOWS.get(root.flow);
  if (flow) return flow;
  throw new Refusal(
    "unknown-flow",
    `Run ${root.id} follows the flow ${root.flow}, which this version lacks.`,
    {
      hint: "Upgrade Deskmoot.",
    },
  );
}

import type { Flow } from "../jobs/engine/flow.ts";
import type { Root } from "../jobs/records/root.ts";
import { Refusal } from "../store/refusal.ts";
import { ask } from "./ask/flow.ts";
import { backlog } from "./backlog/flow.ts";
import { boardItem } from "./board/flow.ts";
import { deliver } from "./deliver/flow.ts";
import { discard } from "./discard.ts";
import { orchestra } from "./orchestra/flow.ts";
import { behavioralReview } from "./review/flow.ts";
import { stages } from "./stages/flow.ts";

const FLOWS = new Map<string, Flow>([
  ["ask", ask],
  ["backlog", backlog],
  ["deliver", deliver],
  ["board", boardItem],
  ["discard", discard],
  ["orchestra", orchestra],
  ["review", behavioralReview],
  ["stages", stages],
]);

export function flowOf(root: Root): Flow {
  const flow = FLOWS.get(root.flow);
  if (flow) return flow;
  throw new Refusal(
    "unknown-flow",
    `Run ${root.id} follows the flow ${root.flow}, which this version lacks.`,
    { hint: "Upgrade Deskmoot." },
  );
}

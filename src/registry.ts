import { Refusal } from "./base/refusal.ts";
import type { Flow } from "./engine/flow.ts";
import type { Run } from "./engine/records/run.ts";
import { ask } from "./features/ask/flow.ts";
import { backlog } from "./features/backlog/flow.ts";
import { boardItem } from "./features/board/flow.ts";
import { orchestra } from "./features/delegation/flow.ts";
import { behavioralReview } from "./features/review/flow.ts";
import { discard } from "./features/run/discard.ts";
import { deliver } from "./features/run/flow.ts";
import { stages } from "./features/workflows/flow.ts";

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

export function flowOf(run: Run): Flow {
  const flow = FLOWS.get(run.flow);
  if (flow) return flow;
  throw new Refusal("unknown-flow", `Run ${run.id} follows the flow ${run.flow}, which this version lacks.`, {
    hint: "Upgrade Deskmoot.",
  });
}

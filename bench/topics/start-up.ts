import { createTask } from "../../src/desk/tasks/task.ts";
import { Store } from "../../src/store/store.ts";
import type { Bench } from "../bench.ts";
import { medians, type Row, ratioRow } from "../measure.ts";

export default async function startUp(bench: Bench): Promise<Row[]> {
  await bench.cli("init");
  createTask(new Store(bench.desk), {
    project: "shop",
    id: "retry-bug",
    title: "Fix the retry bug",
    status: "todo",
    coordinator: "main@shop",
    body: "A failed payment is tried once too often.\n".repeat(20),
    done_when: [{ text: "npm test passes" }, { text: "A test covers the limit" }],
  });

  const { open, node } = await medians(60, {
    open: () => bench.timeCli(["task", "open", "shop", "retry-bug"]),
    node: bench.timeBareNode,
  });
  return [ratioRow("task open, against node -e 0", open, node, 2.5)];
}

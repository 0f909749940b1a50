import type { Bench } from "../bench.ts";
import { medians, type Row, ratioRow } from "../measure.ts";
import { deskWithTasks } from "../tasks.ts";

export default async function status(bench: Bench): Promise<Row[]> {
  await deskWithTasks(bench, bench.desk, 10_000);

  const { overview, list, node } = await medians(20, {
    overview: () => bench.timeCli(["status"]),
    list: () => bench.timeCli(["task", "list", "shop"]),
    node: bench.timeBareNode,
  });
  return [
    ratioRow("status over 10,000 tasks, against node -e 0", overview, node, 10),
    ratioRow("task list over 10,000 tasks, against node -e 0", list, node, 10),
  ];
}

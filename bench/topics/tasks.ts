import { join } from "node:path";
import type { Bench } from "../bench.ts";
import { medians, type Row, ratioRow } from "../measure.ts";
import { DRIVER, deskWithTasks, todoTask } from "../tasks.ts";

// With the warm-up, one round for each `todo` task of the small Desk.
const ROUNDS = 24;

export default async function tasks(bench: Bench): Promise<Row[]> {
  const [small, large] = [join(bench.root, "small"), join(bench.root, "large")];
  await deskWithTasks(bench, small, 100);
  await deskWithTasks(bench, large, 100_000);

  const open = (desk: string) => (round: number) =>
    bench.timeCli(["--root", desk, "task", "open", "shop", todoTask(round)]);
  const start = (desk: string) => (round: number) =>
    bench.timeCli(["--root", desk, "task", "start", "shop", todoTask(round), "--by", DRIVER]);

  const cost = await medians(ROUNDS, {
    openSmall: open(small),
    openLarge: open(large),
    startSmall: start(small),
    startLarge: start(large),
    node: bench.timeBareNode,
  });
  return [
    ratioRow("task start, against node -e 0", cost.startSmall, cost.node, 3.5),
    ratioRow("task start, 100,000 tasks against 100", cost.startLarge, cost.startSmall, 1.2),
    ratioRow("task open, 100,000 tasks against 100", cost.openLarge, cost.openSmall, 1.2),
  ];
}

import { join } from "node:path";
import { dump } from "js-yaml";
import type { Bench } from "../bench.ts";
import { medians, type Row, ratioRow } from "../measure.ts";

const TASKS = 10_000;
const STATUSES = ["todo", "in_progress", "review", "done"];

export default async function status(bench: Bench): Promise<Row[]> {
  await bench.cli("init");
  const project = join(bench.desk, "work/shop");
  bench.write({ [join(project, "project.yaml")]: dump({ project: "shop" }) });

  for (let number = 0; number < TASKS; number++) {
    const task = {
      title: `Fix bug ${number}`,
      status: STATUSES[number % STATUSES.length],
      coordinator: "main@shop",
      done_when: [{ text: "npm test passes" }],
      ...(number % 100 === 0 && { blocker: "Waiting for a password" }),
    };
    bench.write({ [join(project, "tasks", `bug-${number}.yaml`)]: dump(task) });
  }

  const { overview, node } = await medians(20, {
    overview: () => bench.timeCli(["status"]),
    node: bench.timeBareNode,
  });
  return [ratioRow("status over 10,000 tasks, against node -e 0", overview, node, 10)];
}

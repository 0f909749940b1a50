import type { Bench } from "../bench.ts";
import { addFinishedJobs } from "../jobs.ts";
import { medians, type Row, ratioRow } from "../measure.ts";
import { deskWithTasks } from "../tasks.ts";

const JOBS = 20_000;
const TASKS = 4000;

export default async function stats(bench: Bench): Promise<Row[]> {
  await deskWithTasks(bench, bench.desk, TASKS);
  addFinishedJobs(bench.desk, JOBS);

  const wall = await medians(9, {
    stats: () => bench.time([process.execPath, bench.program(), "stats"]),
    node: () => bench.time([process.execPath, "-e", "0"]),
  });
  return [ratioRow("stats over 20,000 jobs, against node -e 0", wall.stats, wall.node, 25)];
}

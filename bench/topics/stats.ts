import { join } from "node:path";
import type { Bench } from "../bench.ts";
import { addFinishedJobs } from "../jobs.ts";
import { median, medians, type Row, ratioRow } from "../measure.ts";
import { gnuTime } from "../programs.ts";
import { deskWithTasks } from "../tasks.ts";

const JOBS = 20_000;
const TASKS = 4000;

export default async function stats(bench: Bench): Promise<Row[]> {
  await deskWithTasks(bench, bench.desk, TASKS);
  addFinishedJobs(bench.desk, JOBS);

  const cpu = { stats: [] as number[], node: [] as number[] };
  const trial = (name: keyof typeof cpu, args: string[]) => (round: number) => {
    const output = `--output=${join(bench.root, "cpu")}`;
    const ms = bench.time([gnuTime(), "--format=%U %S", output, process.execPath, ...args]);
    const [user, system] = bench.read("cpu").split(" ").map(Number);
    if (round > 0) cpu[name].push(1000 * (user + system));
    return ms;
  };

  const wall = await medians(9, {
    stats: trial("stats", [bench.program(), "stats"]),
    node: trial("node", ["-e", "0"]),
  });
  return [
    ratioRow("stats over 20,000 jobs, against node -e 0", wall.stats, wall.node, 25),
    // GNU time cuts user and system time to hundredths of a second, so this figure is too coarse for a target.
    {
      ...ratioRow("the same in CPU time", median(cpu.stats), median(cpu.node), 25),
      target: undefined,
      met: undefined,
    },
  ];
}

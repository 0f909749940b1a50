import { cpus } from "node:os";
import { join } from "node:path";
import { dump } from "js-yaml";
import { machine, shopWithRemote } from "../../test/integrations/fleet/crew.ts";
import { privatePostgres } from "../../test/support/postgres.ts";
import type { Bench } from "../bench.ts";
import type { Row } from "../measure.ts";

const WORKERS = 8;
/** Jobs for each worker. In the short run, the start of nine cold processes on one machine weighs most. */
const SHORT = 10;
const LONG = 30;
const LEAST_GAIN = 7;

export default async function fleet(bench: Bench): Promise<Row[]> {
  shopWithRemote(bench);
  const { url } = await privatePostgres(bench, { fsync: "on" });
  const agents = { second: "sleep 1; echo done" };
  const hire = (number: number) => machine(bench, `worker-${number}`, agents).work(url);

  const rates = async (workers: number) => ({
    short: await jobsASecond(bench, url, workers, SHORT),
    long: await jobsASecond(bench, url, workers, LONG),
  });

  await hire(0);
  const one = await rates(1);
  await Promise.all(Array.from({ length: WORKERS - 1 }, (_, index) => hire(index + 1)));
  const before = processorTimes();
  const many = await rates(WORKERS);
  const after = processorTimes();

  const busyMs = after.busy - before.busy;
  const load: Row = {
    name: `processor time of a job on ${WORKERS} workers, and the machine's share in use`,
    measured: `${(busyMs / (WORKERS * (SHORT + LONG))).toFixed(0)} ms`,
    result: `${((100 * busyMs) / (busyMs + after.idle - before.idle)).toFixed(0)}%`,
  };
  return [gainRow(SHORT, many.short, one.short), gainRow(LONG, many.long, one.long), load];
}

/** Of the whole machine, so that Git and PostgreSQL count too. */
function processorTimes(): { busy: number; idle: number } {
  const times = cpus().map((cpu) => cpu.times);
  return {
    busy: times.reduce((sum, { user, nice, sys, irq }) => sum + user + nice + sys + irq, 0),
    idle: times.reduce((sum, { idle }) => sum + idle, 0),
  };
}

function gainRow(jobsEach: number, many: number, one: number): Row {
  return {
    name: `${jobsEach} one-second jobs each on ${WORKERS} workers, to one worker`,
    measured: `${many.toFixed(2)} / ${one.toFixed(2)} jobs/s`,
    result: `${(many / one).toFixed(2)} ×`,
    target: `≥ ${LEAST_GAIN} ×`,
    met: many / one >= LEAST_GAIN,
  };
}

/** Over a whole `workflow run`, from its start to its exit, with as many jobs for each worker. */
async function jobsASecond(bench: Bench, url: string, workers: number, jobsEach: number): Promise<number> {
  const name = `${jobsEach}-on-${workers}`;
  const stages = Array.from({ length: jobsEach * workers }, (_, index) => {
    return { name: `s${index}`, agent: "second", title: "Wait" };
  });
  const file = join(bench.root, `${name}.yaml`);
  bench.write({ [file]: dump({ name, stages }) });

  const startedAt = performance.now();
  const run = await bench.cli(["workflow", "run", file, "--queue", url, "--jobs", String(2 * workers)], {});
  if (run.status !== 0)
    throw new Error(`The workflow exited with ${run.status}.\n${run.stdout}${run.stderr}`);
  return stages.length / ((performance.now() - startedAt) / 1000);
}

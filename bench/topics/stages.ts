import { join } from "node:path";
import { dump } from "js-yaml";
import which from "which";
import type { Bench } from "../bench.ts";
import { medians, type Row, ratioRow } from "../measure.ts";

const CHAIN = 200;
const MOST_MS_A_STAGE = 15;

// Loaded before the CLI, to note its peak resident memory in kilobytes.
const PEAK_PROBE = `process.on("exit", () =>
  require("node:fs").writeFileSync(__dirname + "/peak", String(process.resourceUsage().maxRSS)));`;

export default async function stages(bench: Bench): Promise<Row[]> {
  bench.write({ "peak.cjs": PEAK_PROBE });
  return [await againstMake(bench), await chain(bench), ...(await growth(bench))];
}

async function againstMake(bench: Bench): Promise<Row> {
  const names = Array.from({ length: 64 }, (_, index) => `s${index}`);
  bench.write({ "home/Makefile": `all: ${names.join(" ")}\n${names.join(" ")}:\n\t@sleep 1\n` });
  const run = workflow(bench, 64, () => ({ run: "sleep 1" }));

  const { ours, make } = await medians(1, {
    ours: () => run().ms,
    make: () => bench.time([which.sync("make"), "-j8"]),
  });
  return ratioRow("64 one-second stages with --jobs 8, to make -j8", ours, make, 1.15);
}

async function chain(bench: Bench): Promise<Row> {
  const run = workflow(bench, CHAIN, (index) => ({ run: "true", from: index > 0 ? [`s${index - 1}`] : [] }));
  const { whole } = await medians(3, { whole: () => run().ms });

  return {
    name: `a stage in a chain of ${CHAIN} instant ones`,
    measured: `${whole.toFixed(0)} ms / ${CHAIN}`,
    result: `${(whole / CHAIN).toFixed(1)} ms`,
    target: `≤ ${MOST_MS_A_STAGE} ms`,
    met: whole / CHAIN <= MOST_MS_A_STAGE,
  };
}

/** Layers of 50 stages, each of which needs two of the layer before. The large run is too long to repeat. */
function growth(bench: Bench): Row[] {
  const layered = (index: number) => {
    const needs = index < 50 ? [] : [index - 50, index - 50 + (index % 2 === 0 ? 1 : -1)];
    return { run: "true", from: needs.map((need) => `s${need}`) };
  };
  const small = workflow(bench, 1000, layered)();
  const large = workflow(bench, 10_000, layered)();

  return [
    ratioRow("10,000 stages to 1,000, in time", large.ms, small.ms, 12),
    ratioRow("10,000 stages to 1,000, in peak memory", large.megabytes, small.megabytes, 12, "MB"),
  ];
}

/** Gives a function that runs the workflow from its start, in a new Desk. */
function workflow(bench: Bench, count: number, stageAt: (index: number) => object) {
  const name = `stages-${count}`;
  const stages = Array.from({ length: count }, (_, index) => ({ name: `s${index}`, ...stageAt(index) }));
  bench.write({ [`home/${name}.yaml`]: dump({ name, stages }) });
  let runs = 0;

  return () => {
    const data = `XDG_DATA_HOME=${join(bench.root, `${name}-${runs++}`)}`;
    const node = [process.execPath, "--require", join(bench.root, "peak.cjs"), bench.program()];
    const ms = bench.time(["env", data, ...node, "workflow", "run", `${name}.yaml`, "--jobs", "8"]);
    return { ms, megabytes: Number(bench.read("peak")) / 1024 };
  };
}

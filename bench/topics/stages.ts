import { join } from "node:path";
import { dump } from "js-yaml";
import type { Bench } from "../bench.ts";
import { medians, memoryRow, type Row, ratioRow } from "../measure.ts";
import { requireProgram } from "../programs.ts";

const CHAIN = 200;
const MOST_MS_A_STAGE = 15;

export default async function stages(bench: Bench): Promise<Row[]> {
  return [againstMake(bench), await chain(bench), ...(await growth(bench))];
}

function againstMake(bench: Bench): Row {
  const names = Array.from({ length: 64 }, (_, index) => `s${index}`);
  bench.write({ "home/Makefile": `all: ${names.join(" ")}\n${names.join(" ")}:\n\t@sleep 1\n` });
  const run = workflow(bench, 64, () => ({ run: "sleep 1" }));

  // Eight seconds of sleep each, which neither a warm-up nor a repeat would change.
  const make = bench.time([requireProgram("make", { debian: "make", homebrew: "make" }), "-j8"]);
  const ours = run().ms;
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
    memoryRow("10,000 stages, peak memory", "one run", large.megabytes),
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
    const cli = ["env", data, process.execPath, bench.program()];
    return bench.measure([...cli, "workflow", "run", `${name}.yaml`, "--jobs", "8"]);
  };
}

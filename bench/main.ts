// `npm run bench [name…]`. A topic is a file in topics/ whose default export takes a Bench and gives rows.
import { readdirSync } from "node:fs";
import { availableParallelism, cpus, loadavg } from "node:os";
import { basename, join } from "node:path";
import { columns } from "../src/base/columns.ts";
import { createBench } from "./bench.ts";
import type { Row } from "./measure.ts";

const topics = readdirSync(join(import.meta.dirname, "topics")).map((file) => basename(file, ".ts"));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : topics;

const unknown = chosen.find((name) => !topics.includes(name));
if (unknown !== undefined) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${topics.join(", ")}.`);
  process.exit(2);
}

async function measureTopic(name: string): Promise<Row[]> {
  const bench = createBench();
  try {
    return await (await import(`./topics/${name}.ts`)).default(bench);
  } finally {
    await bench.dispose();
  }
}

const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, load ${loadavg()[0].toFixed(1)}`;
console.log(`Node.js ${process.versions.node} on ${process.platform}, ${machine}`);

for (const name of chosen) {
  console.log(`\n${name}`);
  try {
    const startedAt = performance.now();
    const rows = await measureTopic(name);
    const cells = rows.map((row) => [
      row.name,
      row.measured,
      row.result,
      row.target ?? "",
      row.met === undefined ? "" : row.met ? "pass" : "MISS",
    ]);
    console.log(columns([["", "medians", "result", "target"], ...cells], { indent: "  " }));
    console.log(`  The topic took ${((performance.now() - startedAt) / 1000).toFixed(0)} s.`);
    if (rows.some((row) => row.met === false)) process.exitCode = 1;
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  }
}

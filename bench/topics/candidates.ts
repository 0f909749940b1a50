import type { Bench } from "../bench.ts";
import { medians, type Row, ratioRow } from "../measure.ts";

const CHECK = "node --check change.js";

const writer = (seconds: number): string =>
  `sleep ${seconds}; echo "// ${seconds}" >> change.js; echo Changed.`;

/** The reviewer ranks at once, and the little time that this takes is left in. */
export default async function candidates(bench: Bench): Promise<Row[]> {
  bench.agents({
    reviewer: `echo '{"decision": "approved", "summary": "It is the best.", "ranking": ["A", "B", "C"]}'`,
    quick: writer(8),
    middling: writer(9),
    slowest: writer(10),
  });
  const { path } = bench.repository({ "change.js": "" });
  const timeRun = (...agents: string[]) =>
    bench.timeCli(
      ["run", "Add a comment", "--check", CHECK, ...agents.flatMap((name) => ["--agent", name])],
      path,
    );

  const { three, alone } = await medians(3, {
    three: () => timeRun("quick", "middling", "slowest"),
    alone: () => timeRun("slowest"),
  });
  return [ratioRow("three candidates, against the slowest alone", three, alone, 1.2)];
}

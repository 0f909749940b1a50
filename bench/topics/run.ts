import type { Bench } from "../bench.ts";
import { medians, overheadRow, type Row, ratioRow } from "../measure.ts";

const CHECK = "node --check change.js";

export default async function wholeRun(bench: Bench): Promise<Row[]> {
  bench.agents({
    driver: `echo "// $DESKMOOT_JOB" >> change.js; echo Changed.`,
    reviewer: `echo '{"decision": "approved", "summary": "The change does what was asked."}'`,
  });
  const repository = (name: string) => bench.repository({ "change.js": "" }, { name }).path;
  const timeRun = (cwd: string, ...flags: string[]) =>
    bench.timeCli(["run", "Add a comment", "--check", CHECK, ...flags], cwd);

  const known = repository("known");
  const { check, first, later, merged, instant, node } = await medians(9, {
    check: () => bench.time(["sh", "-c", CHECK], known),
    first: (round) => timeRun(repository(`new-${round}`)),
    later: () => timeRun(known),
    merged: () => timeRun(known, "--merge"),
    instant: () => bench.timeCli(["run", "Add a comment", "--check", "true", "--merge"], known),
    node: bench.timeBareNode,
  });

  return [
    overheadRow("a repository's first run, less its check", first, check, 1000),
    overheadRow("a later run, less its check", later, check, 1000),
    overheadRow("run --merge, less its check", merged, check, 1000),
    ratioRow("run --merge with an instant check, against node -e 0", instant, node, 30),
  ];
}

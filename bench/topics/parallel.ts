import { readdirSync } from "node:fs";
import type { Bench } from "../bench.ts";
import { median, type Row, ratioRow } from "../measure.ts";

const ROUNDS = 3;
const [FEW, MANY] = [8, 32];
const FLAGS = ["--check", "true", "--merge"];

/** Makes ready what is not timed, and gives the command lines that are to run side by side. */
type Arm = (count: number, repository: string) => Promise<string[][]>;

export default async function parallel(bench: Bench): Promise<Row[]> {
  bench.agents({
    driver: `touch "$DESKMOOT_JOB.txt"; echo Changed.`,
    reviewer: `echo '{"decision": "approved", "summary": "The change does what was asked."}'`,
  });

  const separate: Arm = async (count) => goals(count).map((goal) => ["run", goal, ...FLAGS]);
  const backlog: Arm = async (count, repository) => {
    bench.write({
      "list.md": goals(count)
        .map((goal) => `- [ ] ${goal}\n`)
        .join(""),
    });
    await succeed(bench, ["task", "add", "--from-file", `${bench.root}/list.md`], repository);
    return [["run", "--ready", "--jobs", String(count), ...FLAGS]];
  };

  return [
    await compare(bench, "separate", separate, "as separate processes"),
    await compare(bench, "backlog", backlog, "in one run --ready"),
  ];
}

function goals(count: number): string[] {
  return Array.from({ length: count }, (_, number) => `Add file ${number}`);
}

async function compare(bench: Bench, key: string, arm: Arm, how: string): Promise<Row> {
  const few: number[] = [];
  const many: number[] = [];
  // Each trial warms its own repository, so no round need be dropped.
  for (let round = 0; round < ROUNDS; round++) {
    few.push(await timeEach(bench, `${key}-few-${round}`, FEW, arm));
    many.push(await timeEach(bench, `${key}-many-${round}`, MANY, arm));
  }
  return ratioRow(
    `each of ${MANY} runs at once against each of ${FEW}, ${how}`,
    median(many),
    median(few),
    1.25,
  );
}

/** The wall time of `count` runs at once, divided by `count`, in a repository that has seen one run. */
async function timeEach(bench: Bench, name: string, count: number, arm: Arm): Promise<number> {
  const repository = bench.repository({ "README.md": "" }, { name }).path;
  await succeed(bench, ["run", "Warm up", ...FLAGS], repository);
  const commands = await arm(count, repository);

  const startedAt = performance.now();
  await Promise.all(commands.map((command) => succeed(bench, command, repository)));
  const elapsed = performance.now() - startedAt;

  const landed = readdirSync(repository).filter((file) => file.endsWith(".txt")).length - 1;
  if (landed !== count) throw new Error(`Only ${landed} of ${count} runs landed in ${repository}.`);
  return elapsed / count;
}

async function succeed(bench: Bench, args: string[], cwd: string): Promise<void> {
  const { status, stdout, stderr } = await bench.cli(args, { cwd });
  if (status !== 0) throw new Error(`${args.join(" ")} exited with ${status}.\n${stdout}${stderr}`);
}

import { type Bench, createBench } from "../bench.ts";
import { medians, overheadRow, type Row, ratioRow } from "../measure.ts";

const ROUNDS = 9;
const LANDINGS = 12;
const CHECK_SECONDS = 5;

// Slow only on the merge, so that the branches are quick to prepare.
const CHECK = `if [ -f slow ]; then sleep ${CHECK_SECONDS}; fi`;

export default async function landing(bench: Bench): Promise<Row[]> {
  return [await overhead(bench), await throughput()];
}

/** A repository with approved branches, and the commands that land them. */
async function approvedBranches(bench: Bench, count: number) {
  bench.agents({
    driver: `touch "$DESKMOOT_JOB"; echo Changed.`,
    reviewer: `echo '{"decision": "approved", "summary": "The change does what was asked."}'`,
  });
  const repository = bench.repository();

  const commands: string[][] = [];
  while (commands.length < count) {
    const { project, task } = await succeed(bench, ["run", "Add a file", "--check", CHECK]);
    commands.push(["task", "land", project, task]);
  }
  return { repository, commands };
}

async function succeed(bench: Bench, args: string[]) {
  const { status, json, stdout, stderr } = await bench.cli([...args, "--json"]);
  if (status !== 0) throw new Error(`${args.join(" ")} exited with ${status}.\n${stdout}${stderr}`);
  return json;
}

/** From the merge job's record until the land job's end, which the jobs' own times tell. */
async function overhead(bench: Bench): Promise<Row> {
  const { repository, commands } = await approvedBranches(bench, ROUNDS + 1);
  repository.commit({ moved: "" });

  const { landed, check } = await medians(ROUNDS, {
    check: () => bench.time(["sh", "-c", CHECK], repository.path),
    async landed(round) {
      const { root } = await succeed(bench, commands[round]);
      const jobs = (await succeed(bench, ["job", "list"])).filter((job) => job.root === root);
      const jobOf = (action: string) => jobs.find((job) => job.action === action);
      return Date.parse(jobOf("land").ended_at) - Date.parse(jobOf("merge").created_at);
    },
  });
  return overheadRow("joining the queue until landed, less the merge's check", landed, check, 300);
}

/** Each arm has a data folder, and so check slots, of its own. They mostly sleep, so they run side by side. */
async function throughput(): Promise<Row> {
  const arms = [4, 1].map((slots) => ({ slots, bench: createBench() }));
  try {
    const drains = await Promise.all(arms.map(({ bench, slots }) => prepareDrain(bench, slots)));
    const [four, one] = await Promise.all(drains.map((drain) => drain()));
    const name = `${LANDINGS} landings with a ${CHECK_SECONDS} s check, four slots against one`;
    return ratioRow(name, four, one, 0.4, "s");
  } finally {
    await Promise.all(arms.map(({ bench }) => bench.dispose()));
  }
}

async function prepareDrain(bench: Bench, slots: number): Promise<() => Promise<number>> {
  const { repository, commands } = await approvedBranches(bench, LANDINGS);
  const settings = `${bench.desk}/desk.yaml`;
  bench.write({ [settings]: `${bench.read(settings)}limits: { checks: ${slots} }\n` });
  repository.commit({ slow: "" });

  return async () => {
    const startedAt = performance.now();
    await Promise.all(commands.map((command) => succeed(bench, command)));
    return (performance.now() - startedAt) / 1000;
  };
}

import type { Bench } from "../bench.ts";
import { type Cost, median, type Row } from "../measure.ts";
import { BACKLOG_VERSION, backlogMd } from "../trackers/backlog-md.ts";
import { deskmoot } from "../trackers/deskmoot.ts";
import { taskwarrior, taskwarriorProgram } from "../trackers/taskwarrior.ts";
import type { Filling, Tracker } from "../trackers/tracker.ts";

const SIZES = [100, 1000, 10_000];
const OUR_LARGEST = 100_000;
const MOST_ROUNDS = 11;
/** A tool gets no further round of a job once it has spent this long on it. */
const PATIENCE_MS = 5000;

const JOBS = ["list", "view", "edit", "add"] as const;

type Job = (typeof JOBS)[number];
type Trial = (round: number) => Cost;
type Typical = Cost & { rounds: number };

/** How many times as fast as the rival Deskmoot must be. */
function targetFor(job: Job, rival: string, size: number): number | undefined {
  if (rival !== "Backlog.md") return undefined;
  if (job === "list") return size === 10_000 ? 50 : undefined;
  return job === "add" ? undefined : 8;
}

export default async function rivals(bench: Bench): Promise<Row[]> {
  const version = bench.measure([taskwarriorProgram(), "--version"]).stdout.trim();
  const [node] = inTurns([() => bench.measure([process.execPath, "-e", "0"])]);
  const rows: Row[] = [
    { name: "versions", measured: `Backlog.md ${BACKLOG_VERSION}, Taskwarrior ${version}`, result: "" },
    { name: "node -e 0", measured: costText(node), result: "" },
  ];

  for (const count of [...SIZES, OUR_LARGEST]) {
    const others = count === OUR_LARGEST ? [] : [backlogMd(bench, count), taskwarrior(bench, { count })];
    const trackers = [await deskmoot(bench, { count }), ...others];
    rows.push(...JOBS.flatMap((job) => compare(bench, trackers, job, { count })));
  }

  // Dependencies change what a listing costs Taskwarrior, and a real backlog has them.
  const linked = { count: 10_000, linked: true };
  return [
    ...rows,
    ...compare(bench, [await deskmoot(bench, linked), taskwarrior(bench, linked)], "list", linked),
  ];
}

/** The first tracker is ours. */
function compare(bench: Bench, trackers: Tracker[], job: Job, { count, linked }: Filling): Row[] {
  const trials = trackers.map((tracker) => trialsOf(bench, tracker, count)[job]);
  const [ours, ...theirs] = inTurns(trials, { isWarm: job !== "list" });

  const rivalRows = theirs.map((cost, index) => {
    const { name } = trackers[index + 1];
    return rivalRow(name, cost, ours, targetFor(job, name, count));
  });
  const tasks = `${count.toLocaleString("en")} tasks${linked ? ", a tenth with a dependency" : ""}`;
  return [{ name: `${job}, ${tasks}: Deskmoot`, measured: costText(ours), result: "" }, ...rivalRows];
}

/** Each job fails unless the tool did what was asked. Views and edits go to the middle of its tasks. */
function trialsOf(bench: Bench, tracker: Tracker, count: number): Record<Job, Trial> {
  const run = (argv: string[]) => bench.measure(argv, tracker.cwd);

  function write(command: Tracker["add"], number: number, title: string): Cost {
    const ran = run(command(number, title));
    bench.time(["grep", "-rqw", title, tracker.cwd]);
    return ran;
  }

  return {
    list() {
      const ran = run(tracker.list());
      const listed = new Set(ran.stdout.match(/Fix bug \d+/g)).size;
      if (listed === count) return ran;
      throw new Error(`${tracker.name} listed ${listed} of ${count} tasks.`);
    },
    view(round) {
      const number = count / 2 + round;
      const ran = run(tracker.view(number));
      if (new RegExp(`Fix bug ${number}\\b`).test(ran.stdout)) return ran;
      throw new Error(`${tracker.name} did not show task ${number}.\n${ran.stdout}`);
    },
    edit: (round) => write(tracker.retitle, count / 2 + round, `Mend fault ${round}`),
    add: (round) => write(tracker.add, count + 1 + round, `Add feature ${round}`),
  };
}

/** The medians of trials that take turns. The first round only warms up, unless it is slow and the cache is warm. */
function inTurns(trials: Trial[], { isWarm = false } = {}): Typical[] {
  const series = trials.map((trial) => {
    const first = trial(0);
    return { trial, costs: isWarm && first.ms > PATIENCE_MS ? [first] : [] };
  });

  for (let round = 1; round <= MOST_ROUNDS; round++) {
    for (const { trial, costs } of round % 2 === 0 ? series : series.toReversed()) {
      const spent = costs.reduce((sum, { ms }) => sum + ms, 0);
      if (spent < PATIENCE_MS) costs.push(trial(round));
    }
  }

  return series.map(({ costs }) => ({
    ms: median(costs.map(({ ms }) => ms)),
    megabytes: median(costs.map(({ megabytes }) => megabytes)),
    rounds: costs.length,
  }));
}

function costText({ ms, megabytes, rounds }: Typical): string {
  return `${ms.toFixed(1)} ms, ${megabytes.toFixed(0)} MB (${rounds} ${rounds === 1 ? "run" : "runs"})`;
}

function rivalRow(name: string, theirs: Typical, ours: Cost, least: number | undefined): Row {
  const [time, memory] = [theirs.ms / ours.ms, theirs.megabytes / ours.megabytes];
  const times = (ratio: number) => `${ratio.toFixed(2)} ×${ratio < 1 ? " (a loss)" : ""}`;
  return {
    name: `  ${name}, against that`,
    measured: costText(theirs),
    result: `time ${times(time)}, memory ${times(memory)}`,
    ...(least && { target: `time ≥ ${least} ×`, met: time >= least }),
  };
}

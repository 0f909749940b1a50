import type { Bench } from "../bench.ts";
import { type Cost, median, type Row } from "../measure.ts";
import { BACKLOG_VERSION, backlogMd } from "../trackers/backlog-md.ts";
import { deskmoot } from "../trackers/deskmoot.ts";
import { taskwarrior, taskwarriorProgram } from "../trackers/taskwarrior.ts";
import type { Tracker } from "../trackers/tracker.ts";

const SIZES = [100, 1000, 10_000];
const OUR_LARGEST = 100_000;
const MOST_ROUNDS = 15;
/** A tool gets no further round of a job once it has spent this long on it. */
const PATIENCE_MS = 5000;

/** How many times as fast as the rival Deskmoot must be. */
function targetFor(job: string, rival: string, size: number): number | undefined {
  if (job === "list" && size === 10_000) return rival === "Backlog.md" ? 50 : 5;
  return (job === "view" || job === "edit") && rival === "Backlog.md" ? 8 : undefined;
}

export default async function rivals(bench: Bench): Promise<Row[]> {
  const version = bench.measure([taskwarriorProgram(), "--version"]).stdout.trim();
  const [node] = inTurns([() => bench.measure([process.execPath, "-e", "0"])]);
  const rows: Row[] = [
    { name: "versions", measured: `Backlog.md ${BACKLOG_VERSION}, Taskwarrior ${version}`, result: "" },
    { name: "node -e 0", measured: costText(node), result: "" },
  ];

  for (const size of [...SIZES, OUR_LARGEST]) {
    const others = size === OUR_LARGEST ? [] : [backlogMd(bench, size), taskwarrior(bench, size)];
    rows.push(...compare(bench, [await deskmoot(bench, size), ...others], size));
  }
  return rows;
}

/** The first tracker is ours. */
function compare(bench: Bench, trackers: Tracker[], size: number): Row[] {
  const trials = trackers.map((tracker) => trialsOf(bench, tracker, size));

  return (["list", "view", "edit", "add"] as const).flatMap((job) => {
    const [ours, ...theirs] = inTurns(trials.map((trial) => trial[job]));
    for (const trial of trials) trial.checkLastWrite();

    const rivalRows = theirs.map((cost, index) => {
      const { name } = trackers[index + 1];
      return rivalRow(name, cost, ours, targetFor(job, name, size));
    });
    const name = `${job}, ${size.toLocaleString("en")} tasks: Deskmoot`;
    return [{ name, measured: costText(ours), result: "" }, ...rivalRows];
  });
}

/** Each job fails unless the tool did what was asked. Views and edits go to the middle of its tasks. */
function trialsOf(bench: Bench, tracker: Tracker, size: number) {
  const run = (argv: string[]) => bench.measure(argv, tracker.cwd);
  let written: { number: number; title: string } | undefined;

  function view(number: number, title: string): Cost {
    const ran = run(tracker.view(number));
    if (new RegExp(`${title}\\b`).test(ran.stdout)) return ran;
    throw new Error(`${tracker.name} does not show task ${number} as "${title}".\n${ran.stdout}`);
  }

  function write(command: Tracker["add"], number: number, title: string): Cost {
    written = { number, title };
    return run(command(number, title));
  }

  return {
    list(): Cost {
      const ran = run(tracker.list());
      const listed = new Set(ran.stdout.match(/Fix bug \d+/g)).size;
      if (listed === size) return ran;
      throw new Error(`${tracker.name} listed ${listed} of ${size} tasks.`);
    },
    view: (round: number) => view(size / 2 + round, `Fix bug ${size / 2 + round}`),
    edit: (round: number) => write(tracker.retitle, size / 2 + round, `Mend fault ${round}`),
    add: (round: number) => write(tracker.add, size + 1 + round, `Add feature ${round}`),
    checkLastWrite: () => written && view(written.number, written.title),
  };
}

type Typical = Cost & { rounds: number };

/** The medians of trials that take turns, after a warm-up round that is dropped. */
function inTurns(trials: ((round: number) => Cost)[]): Typical[] {
  const series = trials.map((trial) => ({ trial, costs: [] as Cost[] }));
  for (const { trial } of series) trial(0);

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

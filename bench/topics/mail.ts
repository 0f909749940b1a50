import { setTimeout as sleep } from "node:timers/promises";
import type { Bench } from "../bench.ts";
import { medians, type Row, ratioRow } from "../measure.ts";
import { delayRow, FROM, fillDesk, idleRow, post, TO } from "../waiting-seat.ts";

const ROUNDS = 20;
const DELIVERIES = 40;
/** Long enough that the one collection which V8 makes 8 s after a start is not most of it. */
const IDLE_MS = 30_000;
const MOST = { "message read": 2.5, inbox: 2.5, post: 3.5 };

export default async function mail(bench: Bench): Promise<Row[]> {
  const small = fillDesk(bench, "small", { threads: 10, messages: 9 });
  const wide = fillDesk(bench, "wide", { threads: 20_000, messages: 4 });
  const long = fillDesk(bench, "long", { threads: 1, messages: 100_000 });

  const trials: Record<keyof typeof MOST, (root: string) => (round: number) => number> = {
    "message read": (root) => (round) =>
      bench.timeCli(["message", "read", `M-0-${round % 4}`, "--root", root]),
    inbox: (root) => () => {
      post(root);
      return bench.timeCli(["inbox", TO, "--root", root]);
    },
    post: (root) => () => {
      const cost = bench.timeCli(["post", "T-0", "--from", FROM, "--body", "Hello", "--root", root]);
      bench.timeCli(["inbox", TO, "--root", root]);
      return cost;
    },
  };

  const rows: Row[] = [];
  for (const [name, most] of Object.entries(MOST)) {
    const trial = trials[name as keyof typeof MOST];
    const cost = await medians(ROUNDS, {
      node: bench.timeBareNode,
      small: trial(small),
      wide: trial(wide),
      long: trial(long),
    });
    rows.push(
      ratioRow(`${name}, against node -e 0`, cost.small, cost.node, most),
      ratioRow(`${name}, 100,000 records in many threads against 100`, cost.wide, cost.small, 1.2),
      ratioRow(`${name}, 100,000 records in one thread against 100`, cost.long, cost.small, 1.2),
    );
  }

  const desks = {
    "100 messages": fillDesk(bench, "fresh", { threads: 10, messages: 10 }),
    "100,000 records in many threads": wide,
    "100,000 messages in one thread": long,
  };
  for (const [size, root] of Object.entries(desks)) rows.push(await deliveryRow(bench, root, size));
  if (process.platform !== "linux") return rows;

  // CPU time is counted for each process, so the three can idle side by side.
  const idle = Object.entries(desks).map(async ([size, root]) => {
    const { pid } = await startWaiting(bench, root, 1000);
    return idleRow(bench, `an idle seat in inbox --wait, of one core, ${size}`, pid, IDLE_MS);
  });
  return [...rows, ...(await Promise.all(idle))];
}

async function startWaiting(bench: Bench, root: string, settlingMs: number) {
  const waiting = bench.start(["inbox", TO, "--wait", "--root", root]);
  await sleep(settlingMs);
  return waiting;
}

async function deliveryRow(bench: Bench, root: string, size: string): Promise<Row> {
  // A Desk's first inbox goes through all its threads.
  bench.timeCli(["inbox", TO, "--root", root]);

  const delays: number[] = [];
  while (delays.length < DELIVERIES) delays.push(await timeDelivery(bench, root));
  return delayRow(`from the start of a post to a waiting seat, 95th percentile, ${size}`, delays);
}

async function timeDelivery(bench: Bench, root: string): Promise<number> {
  // Early in the second between two of the reader's polls, so that only its watcher can meet the target.
  const waiting = await startWaiting(bench, root, 250);
  const printed = new Promise<number>((resolve) => {
    waiting.child.stdout.once("data", () => resolve(performance.now()));
  });
  const postedAt = performance.now();
  post(root);
  await waiting.finished;
  return (await printed) - postedAt;
}

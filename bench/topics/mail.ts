import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { postMessage } from "../../src/desk/mail/post.ts";
import { Store } from "../../src/store/store.ts";
import type { Bench } from "../bench.ts";
import { medians, type Row, ratioRow } from "../measure.ts";

const [FROM, TO] = ["main@shop", "driver.cart@shop"];
const ROUNDS = 20;
const DELIVERIES = 40;
const IDLE_MS = 10_000;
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
  for (const [size, root] of Object.entries(desks)) {
    rows.push(await deliveryRow(bench, root, size));
    if (process.platform === "linux") rows.push(await idleRow(bench, root, size));
  }
  return rows;
}

function fillDesk(bench: Bench, name: string, size: { threads: number; messages: number }): string {
  const root = join(bench.root, name);
  const seat = (address: string, role: string): string =>
    `{address: ${address}, role: ${role}, project: shop, worktree: /w, branch: main}`;
  bench.write({
    [`${name}/desk.yaml`]: "desk: desk\n",
    [`${name}/work/shop/project.yaml`]: "project: shop\n",
    [`${name}/work/shop/seats/main/seat.yaml`]: seat(FROM, "main"),
    [`${name}/work/shop/seats/driver.cart/seat.yaml`]: seat(TO, "driver"),
  });

  for (let thread = 0; thread < size.threads; thread++) {
    const folder = join(root, "threads", `T-${thread}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(
      `${folder}/thread.yaml`,
      `{id: T-${thread}, participants: [${FROM}, ${TO}], subject: Cart}`,
    );
    for (let number = 0; number < size.messages; number++) {
      const id = `M-${thread}-${number}`;
      const text = `{id: ${id}, from: ${FROM}, to: all, created_at: 2026-01-01T00:00:00Z, body: Hello}`;
      writeFileSync(`${folder}/${id}.yaml`, text);
    }
  }
  return root;
}

function post(root: string): void {
  postMessage(new Store(root), { thread: "T-0", from: FROM, to: "all", body: "Hello" });
}

async function startWaiting(bench: Bench, root: string) {
  const waiting = bench.start(["inbox", TO, "--wait", "--root", root]);
  // Of uneven length, so that the post falls anywhere between two of the reader's polls.
  await sleep(600 + Math.random() * 400);
  return waiting;
}

async function deliveryRow(bench: Bench, root: string, size: string): Promise<Row> {
  // A Desk's first inbox goes through all its threads.
  bench.timeCli(["inbox", TO, "--root", root]);

  const delays: number[] = [];
  while (delays.length < DELIVERIES) delays.push(await timeDelivery(bench, root));
  delays.sort((a, b) => a - b);

  const [median, high] = [0.5, 0.95].map((share) => delays[Math.ceil(share * DELIVERIES) - 1]);
  return {
    name: `from the start of a post to a waiting seat, 95th percentile, ${size}`,
    measured: `${DELIVERIES} posts, median ${median.toFixed(0)} ms`,
    result: `${high.toFixed(0)} ms`,
    target: "≤ 100 ms",
    met: high <= 100,
  };
}

async function timeDelivery(bench: Bench, root: string): Promise<number> {
  const waiting = await startWaiting(bench, root);
  const printed = new Promise<number>((resolve) => {
    waiting.child.stdout.once("data", () => resolve(performance.now()));
  });
  const postedAt = performance.now();
  post(root);
  await waiting.finished;
  return (await printed) - postedAt;
}

async function idleRow(bench: Bench, root: string, size: string): Promise<Row> {
  const waiting = await startWaiting(bench, root);
  // User and system time are the 14th and 15th fields, in hundredths of a second.
  const cpuMs = (): number => {
    const fields = bench.read(`/proc/${waiting.pid}/stat`).split(") ")[1].split(" ");
    return (Number(fields[11]) + Number(fields[12])) * 10;
  };

  const before = cpuMs();
  await sleep(IDLE_MS);
  const used = cpuMs() - before;
  waiting.kill();

  const percent = (100 * used) / IDLE_MS;
  return {
    name: `an idle seat in inbox --wait, of one core, ${size}`,
    measured: `${used} / ${IDLE_MS} ms`,
    result: `${percent.toFixed(2)} %`,
    target: "< 0.5 %",
    met: percent < 0.5,
  };
}

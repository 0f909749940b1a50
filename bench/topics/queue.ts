// The queue's own rates, with no agent, Git or Desk: the figures behind the estimate in docs/reference/performance.md.
import { setTimeout as sleep } from "node:timers/promises";
import { openQueue } from "../../src/integrations/fleet/queue/open.ts";
import type { FleetQueue, QueueClaim } from "../../src/integrations/fleet/queue/queue.ts";
import { privatePostgres } from "../../test/support/postgres.ts";
import type { Bench } from "../bench.ts";
import type { Row } from "../measure.ts";

const CLIENTS = 4;
const JOBS = 400;
const PICK_UPS = 20;
const ROUTE = { project: "shop", agent: "coder" };
const PAYLOAD = { text: "x".repeat(4096) };

export default async function queue(bench: Bench): Promise<Row[]> {
  const postgres = await privatePostgres(bench, { fsync: "on" });
  const clients = await Promise.all(Array.from({ length: CLIENTS }, () => openQueue(postgres.url)));
  const claims: QueueClaim[] = [];
  const worker = { host: "bench", projects: ["shop"], agents: ["coder"], capacity: 1, jobs: [] };

  /** `needed` is what 1,000 workers ask for each second, on jobs of a minute. */
  async function rate(name: string, needed: number, call: (client: FleetQueue, job: number) => unknown) {
    const startedAt = performance.now();
    await Promise.all(
      clients.map(async (client, first) => {
        for (let job = first; job < JOBS; job += CLIENTS) await call(client, job);
      }),
    );

    const ms = performance.now() - startedAt;
    const perSecond = (1000 * JOBS) / ms;
    const measured = `${JOBS} calls in ${ms.toFixed(0)} ms`;
    return {
      name,
      measured,
      result: `${perSecond.toFixed(0)} /s`,
      target: `≥ ${needed} /s`,
      met: perSecond >= needed,
    };
  }

  try {
    return [
      await rate("send", 17, (client, job) => client.send(ROUTE, `job-${job}`, PAYLOAD)),
      await rate("claim", 17, async (client, job) => {
        claims[job] = (await client.claim([ROUTE], { waitMs: 10_000 })) as QueueClaim;
      }),
      await rate("renew", 200, (_, job) => claims[job].renew()),
      await rate("complete", 17, (_, job) => claims[job].complete(PAYLOAD)),
      await rate("forget", 17, (client, job) => client.forget(`job-${job}`)),
      await rate("announce", 134, (client, job) =>
        client.announce({ ...worker, id: `${job}`, state: "working" }),
      ),
      await rate("ask an empty queue", 1000, (client) => client.claim([ROUTE])),
      await pickUpRow(clients[0], clients[1]),
    ];
  } finally {
    await Promise.all(clients.map((client) => client.close()));
    await postgres.stop();
  }
}

async function pickUpRow(runner: FleetQueue, worker: FleetQueue): Promise<Row> {
  const delays: number[] = [];
  while (delays.length < PICK_UPS) {
    const claimed = worker.claim([ROUTE], { waitMs: 10_000 });
    await sleep(50);
    const sentAt = performance.now();
    await Promise.all([runner.send(ROUTE, `idle-${delays.length}`, PAYLOAD), claimed]);
    delays.push(performance.now() - sentAt);
  }

  const median = delays.sort((a, b) => a - b)[PICK_UPS / 2];
  return {
    name: "from a send to an idle worker's claim, median",
    measured: `${PICK_UPS} jobs`,
    result: `${median.toFixed(0)} ms`,
    target: "≤ 50 ms",
    met: median <= 50,
  };
}

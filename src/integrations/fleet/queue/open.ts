import {
  type Backlog,
  type FleetQueue,
  type FleetWorker,
  hideFromTitle,
  type QueueOptions,
  serves,
} from "./queue.ts";

/** A person is waiting for this answer. */
const PATIENCE_MS = 1000;

/** The library behind the queue loads only here. */
export async function openQueue(url: string, options: QueueOptions = {}): Promise<FleetQueue> {
  hideFromTitle(url);
  const { openBossQueue } = await import("./boss-queue.ts");
  return openBossQueue(url, options);
}

type Fleet = {
  address: string;
  workers: FleetWorker[];
  backlog: (Backlog & { label: string; unserved: boolean })[];
};

export async function readFleet(url: string): Promise<Fleet> {
  const queue = await openQueue(url, { patienceMs: PATIENCE_MS });
  try {
    const [workers, backlog] = await Promise.all([queue.workers(), queue.backlog()]);
    return { address: queue.address, workers, backlog: backlog.map((each) => describe(each, workers)) };
  } finally {
    await queue.close();
  }
}

function describe(backlog: Backlog, workers: FleetWorker[]): Fleet["backlog"][number] {
  const { project, agent, queued } = backlog;
  const unserved = queued > 0 && !workers.some((worker) => serves(worker, backlog));
  return { ...backlog, label: `${agent || "commands"} in ${project}`, unserved };
}

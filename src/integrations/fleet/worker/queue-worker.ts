import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { randomHex } from "../../../base/names.ts";
import { messageOf, UsageError } from "../../../base/refusal.ts";
import type { Context } from "../../../engine/context.ts";
import { requireSandbox } from "../../../engine/runner/drive-run.ts";
import { Pool } from "../../../engine/runner/pool.ts";
import { progressReporter } from "../../../engine/runner/progress.ts";
import { openQueue } from "../queue/open.ts";
import { type FleetQueue, isOutage, PRESENCE_MS, type QueueRoute } from "../queue/queue.ts";
import { clearUnfinished, type DeliveryEnd, type WorkerContext, WorkerDelivery } from "./delivery.ts";
import { makeOffer, type OfferRequest, routesOf } from "./offer.ts";
import { Scratch } from "./scratch.ts";

const CLAIM_WAIT_MS = 1000;
/** How long the queue must stay empty for `untilIdle`, since a runner sends a job only once its needs end. */
const IDLE_MS = 3000;
/** After a fault of its own a worker stands back, so that it does not use up the job's deliveries. */
const STAND_BACK_MS = 5000;

interface QueueWorkerOptions {
  routes: QueueRoute[];
  jobs: number;
  untilIdle: boolean;
  /** Aborts when no further job is to be claimed. */
  drain: AbortSignal;
}

/** Claims jobs while it has room, and says in the queue that it is there. */
class QueueWorker {
  private readonly tally: Record<DeliveryEnd, number> = { done: 0, failed: 0, dropped: 0, returned: 0 };
  private readonly pool: Pool<WorkerDelivery>;
  private readonly clearing = new Set<Promise<void>>();
  private busyAt = performance.now();
  private hasRunDry = false;
  private announced = Promise.resolve();
  private isAnnouncementDue = false;

  constructor(
    private readonly queue: FleetQueue,
    private readonly workerContext: WorkerContext,
    private readonly options: QueueWorkerOptions,
  ) {
    this.pool = new Pool({
      signal: options.drain,
      size: options.jobs,
      take: () => this.claim(),
      isOver: () => this.hasRunDry,
      // A drain lets jobs finish, so a delivery does not heed the pool's signal.
      run: (delivery) => this.runJob(delivery),
      onChange: () => this.announce(),
    });
  }

  async run(): Promise<Record<DeliveryEnd, number>> {
    const upkeep = (): void => {
      this.announce();
      for (const scratch of Scratch.abandoned(this.workerContext.env))
        this.trackClearing(clearUnfinished(this.workerContext, scratch));
    };
    upkeep();
    const timer = setInterval(upkeep, PRESENCE_MS);
    this.options.drain.addEventListener("abort", () => this.announce());

    try {
      await this.pool.run();
    } finally {
      clearInterval(timer);
      await Promise.all([...this.clearing, this.announced]);
      // If this fails, the worker is listed as lost.
      await this.queue.leave(this.workerContext.name).catch(() => {});
    }
    return this.tally;
  }

  /** The queue does the waiting, so the pool is to ask again at once. */
  private async claim(): Promise<WorkerDelivery[]> {
    const { routes, untilIdle, drain } = this.options;
    this.pool.wake();
    try {
      const claim = await this.queue.claim(routes, { waitMs: CLAIM_WAIT_MS, signal: drain });
      if (claim) return [new WorkerDelivery(this.workerContext, claim)];
      this.hasRunDry = untilIdle && (await this.isIdle());
    } catch (error) {
      if (!isOutage(error) && !drain.aborted) throw error;
      this.busyAt = performance.now();
      await this.pause(CLAIM_WAIT_MS);
    }
    return [];
  }

  private async runJob(delivery: WorkerDelivery): Promise<void> {
    const end = await delivery.run();
    this.tally[end] += 1;
    this.trackClearing(delivery.clear(end));
    if (end === "returned") await this.pause(STAND_BACK_MS);
    this.busyAt = performance.now();
  }

  /** A job that another worker has may yet come back, so it counts as work on its way. */
  private async isIdle(): Promise<boolean> {
    const isOurs = ({ project, agent }: QueueRoute): boolean =>
      this.options.routes.some((route) => route.project === project && route.agent === agent);
    const backlog = (await this.queue.backlog()).filter(isOurs);

    if (!this.pool.isEmpty || backlog.some(({ queued, active }) => queued + active > 0)) {
      this.busyAt = performance.now();
    }
    return performance.now() - this.busyAt > IDLE_MS;
  }

  /** The next job does not wait for it, but the worker's end does. */
  private trackClearing(clearing: Promise<void>): void {
    const cleared = clearing
      .catch((error: unknown) =>
        this.workerContext.warn(`A job's files are not cleared yet: ${messageOf(error)}`),
      )
      .finally(() => this.clearing.delete(cleared));
    this.clearing.add(cleared);
  }

  /** One at a time and with the latest state, so that no old word overtakes a new one. */
  private announce(): void {
    if (this.isAnnouncementDue) return;
    this.isAnnouncementDue = true;

    const { name, offer } = this.workerContext;
    const send = (): Promise<void> => {
      this.isAnnouncementDue = false;
      return this.queue.announce({
        id: name,
        host: hostname(),
        projects: [...offer.projects.keys()],
        agents: offer.agents,
        agents_only: offer.agentsOnly,
        capacity: this.options.jobs,
        jobs: this.pool.running.map(({ label }) => label),
        state: this.options.drain.aborted ? "draining" : "working",
      });
    };
    // The next one makes up for one that failed.
    this.announced = this.announced.then(send).catch(() => {});
  }

  private async pause(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.options.drain }).catch(() => {});
  }
}

const SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"] as const;
const LEASE_MS = 30_000;
const SHORTEST_LEASE_MS = 1000;
/** Short, so that a worker can leave during an outage. The calls that matter are repeated. */
const PATIENCE_MS = 5000;

interface Request extends OfferRequest {
  jobs: number;
  untilIdle: boolean;
  by: string | undefined;
  lease: number | undefined;
}

/** Takes jobs from the queue until it is drained or, if asked, idle. */
export async function workForFleet(url: string, request: Request, context: Context) {
  const { env, note, warn } = context;
  const { jobs, untilIdle, lease: leaseMs = LEASE_MS, by = `worker-${process.pid}@${hostname()}` } = request;
  // Containers share process ids and often host names, and two workers may be given one name.
  const name = `${by}-${randomHex(4)}`;

  if (leaseMs < SHORTEST_LEASE_MS) throw new UsageError("--lease must be 1s or more.");
  const offer = await makeOffer(request, context);
  await requireSandbox(context, offer.desk);
  const queue = await openQueue(url, { warn, patienceMs: PATIENCE_MS });
  const { drain, recall, stopListening } = listenForSignals(note);

  try {
    const projects = [...offer.projects.keys()].join(", ");
    const agents = offer.agents.join(", ") || "none";
    note(`${name} takes jobs from ${queue.address}. Projects: ${projects}. Agents: ${agents}.`);

    const workerContext = {
      context,
      leaseMs,
      name,
      offer,
      env,
      warn,
      recall,
      reporter: progressReporter(context, offer.desk),
    };
    const tally = await new QueueWorker(queue, workerContext, {
      routes: routesOf(offer),
      jobs,
      untilIdle,
      drain,
    }).run();
    return { worker: name, ...tally };
  } finally {
    stopListening();
    await queue.close();
  }
}

/** Not the context's signal: that knows no second step, and a drained worker has ended well. */
function listenForSignals(note: Context["note"]) {
  const drain = new AbortController();
  const recall = new AbortController();

  const hear = (): void => {
    const isFirst = !drain.signal.aborted;
    note(isFirst ? "Draining. Signal again to hand the running jobs back." : "Handing the jobs back.");
    (isFirst ? drain : recall).abort();
  };
  for (const name of SIGNALS) process.on(name, hear);

  const stopListening = (): void => {
    for (const name of SIGNALS) process.off(name, hear);
  };
  return { drain: drain.signal, recall: recall.signal, stopListening };
}

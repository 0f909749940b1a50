import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../commands/call/failure.ts";
import { isOutage } from "../outage.ts";
import { type FleetQueue, PRESENCE_MS, type QueueClaim, type QueueRoute } from "../queue/queue.ts";
import { Delivery, type Fate, type Post } from "./delivery.ts";
import { Scratch } from "./scratch.ts";

const CLAIM_WAIT_MS = 1000;
/** How long the queue must stay empty for `untilIdle`, since a runner sends a job only once its needs end. */
const IDLE_MS = 3000;
/** After a fault of its own a worker stands back, so that it does not use up the job's deliveries. */
const STAND_BACK_MS = 5000;

interface Terms {
  routes: QueueRoute[];
  jobs: number;
  untilIdle: boolean;
  /** Aborts when no further job is to be claimed. */
  drain: AbortSignal;
}

/** Claims jobs while it has room, and says in the queue that it is there. */
export class Shift {
  private readonly tally: Record<Fate, number> = { done: 0, failed: 0, dropped: 0, returned: 0 };
  private readonly running = new Map<Delivery, Promise<void>>();
  private readonly clearing = new Set<Promise<void>>();
  private busyAt = performance.now();
  private announced = Promise.resolve();
  private isAnnouncementDue = false;

  constructor(
    private readonly queue: FleetQueue,
    private readonly post: Post,
    private readonly terms: Terms,
  ) {}

  async run(): Promise<Record<Fate, number>> {
    const upkeep = (): void => {
      this.announce();
      for (const scratch of Scratch.abandoned(this.post.env)) this.clear(scratch);
    };
    upkeep();
    const timer = setInterval(upkeep, PRESENCE_MS);
    this.terms.drain.addEventListener("abort", () => this.announce());

    try {
      await this.claimUntilOver();
    } finally {
      await Promise.all(this.running.values());
      clearInterval(timer);
      await Promise.all([...this.clearing, this.announced]);
      // If this fails, the worker is listed as lost.
      await this.queue.leave(this.post.name).catch(() => {});
    }
    return this.tally;
  }

  private async claimUntilOver(): Promise<void> {
    const { routes, jobs, untilIdle, drain } = this.terms;

    while (!drain.aborted) {
      if (this.running.size >= jobs) {
        await Promise.race(this.running.values());
        continue;
      }
      try {
        const claim = await this.queue.claim(routes, { waitMs: CLAIM_WAIT_MS, signal: drain });
        if (claim) this.start(claim);
        else if (untilIdle && (await this.isIdle())) return;
      } catch (error) {
        if (!isOutage(error) && !drain.aborted) throw error;
        this.busyAt = performance.now();
        await this.pause(CLAIM_WAIT_MS);
      }
    }
  }

  private start(claim: QueueClaim): void {
    const delivery = new Delivery(this.post, claim);
    const over = delivery.run().then(async (fate) => {
      this.tally[fate] += 1;
      this.clear(delivery);
      if (fate === "returned") await this.pause(STAND_BACK_MS);

      this.running.delete(delivery);
      this.busyAt = performance.now();
      this.announce();
    });
    this.running.set(delivery, over);
    this.announce();
  }

  /** A job that another worker has may yet come back, so it counts as work on its way. */
  private async isIdle(): Promise<boolean> {
    const isOurs = ({ project, agent }: QueueRoute): boolean =>
      this.terms.routes.some((route) => route.project === project && route.agent === agent);
    const backlog = (await this.queue.backlog()).filter(isOurs);

    if (this.running.size > 0 || backlog.some(({ queued, active }) => queued + active > 0)) {
      this.busyAt = performance.now();
    }
    return performance.now() - this.busyAt > IDLE_MS;
  }

  private clear(leftovers: { clear(): Promise<void> }): void {
    const cleared = leftovers
      .clear()
      .catch((error: unknown) => this.post.warn(`A job's files are not cleared yet: ${messageOf(error)}`))
      .finally(() => this.clearing.delete(cleared));
    this.clearing.add(cleared);
  }

  /** One at a time and with the latest state, so that no old word overtakes a new one. */
  private announce(): void {
    if (this.isAnnouncementDue) return;
    this.isAnnouncementDue = true;

    const { name, offer } = this.post;
    const send = (): Promise<void> => {
      this.isAnnouncementDue = false;
      return this.queue.announce({
        id: name,
        host: hostname(),
        projects: [...offer.projects.keys()],
        agents: offer.agents,
        agents_only: offer.agentsOnly,
        capacity: this.terms.jobs,
        jobs: [...this.running.keys()].map(({ label }) => label),
        state: this.terms.drain.aborted ? "draining" : "working",
      });
    };
    // The next one makes up for one that failed.
    this.announced = this.announced.then(send).catch(() => {});
  }

  private async pause(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.terms.drain }).catch(() => {});
  }
}

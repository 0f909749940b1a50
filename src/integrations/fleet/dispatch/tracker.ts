import { setTimeout as sleep } from "node:timers/promises";
import type { FleetQueue, FleetWorker, QueueOutcome } from "../queue/queue.ts";

const POLL_MS = 100;
const WORKERS_FRESH_MS = 2000;

/** Asks after all of a process's payloads in one query, however many there are. */
export class Tracker {
  private next: { ids: Set<string>; outcomes: Promise<Map<string, QueueOutcome>> } | undefined;
  private seen: { at: number; workers: Promise<FleetWorker[]> } | undefined;

  constructor(private readonly queue: FleetQueue) {}

  /** How the payload stands at the next poll. */
  async poll(id: string): Promise<QueueOutcome | undefined> {
    if (!this.next) {
      const ids = new Set<string>();
      const outcomes = sleep(POLL_MS).then(() => {
        this.next = undefined;
        return this.queue.outcomes([...ids]);
      });
      this.next = { ids, outcomes };
    }
    this.next.ids.add(id);
    return (await this.next.outcomes).get(id);
  }

  /** Those that take new jobs. */
  async workers(): Promise<FleetWorker[]> {
    if (!this.seen || Date.now() - this.seen.at > WORKERS_FRESH_MS) {
      this.seen = { at: Date.now(), workers: this.queue.workers() };
    }
    return (await this.seen.workers).filter(({ state }) => state === "working");
  }
}

import { setTimeout as sleep } from "node:timers/promises";
import { deleteRefsUnder, pushRefs } from "../../../git/remote.ts";
import { type Payload, payloadRefs, sentRef } from "../payload.ts";
import type { FleetQueue, FleetWorker, QueueOutcome } from "../queue/queue.ts";
import type { DispatchRecord } from "./dispatch-record.ts";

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

type Remote = NonNullable<DispatchRecord["refs"]>;

/** A command line has room for this many payloads' refs. */
const LARGEST_BATCH = 100;
/** Nobody waits for refs to be deleted, so more of them may gather. */
const GATHER_MS = 2000;
/** A busy run makes two pushes in this time, and its other payloads gather for the next. */
const TWO_PUSHES_MS = 500;

/** Pushes and deletes the refs of many payloads at once, so that a wide run does not start a Git for each. */
export class RefPusher {
  private readonly leaving = new AbortController();
  private readonly pushedAt = [-Infinity, -Infinity];
  private readonly pushes: Batches<[string, string][]>;
  private readonly deletions: Batches<string>;

  constructor(env: NodeJS.ProcessEnv, signal: AbortSignal) {
    this.pushes = new Batches(
      ({ repository, remote }, refs) =>
        pushRefs(repository, remote, Object.fromEntries(refs.flat()), { env, signal }),
      () => this.pace(),
    );
    this.deletions = new Batches(
      ({ repository, remote }, prefixes) => deleteRefsUnder(repository, remote, prefixes, { env, signal }),
      // Behind the pushes, which an interrupted job does not wait for.
      () =>
        sleep(GATHER_MS, 0, { signal: this.leaving.signal })
          .catch(() => 0)
          .then(() => this.pushes.idle),
    );
  }

  async send({ refs }: DispatchRecord, { id, code }: Payload): Promise<void> {
    if (!refs || !code) return;
    await this.pushes.add(
      refs,
      code.commits.map((commit) => [sentRef(id, commit), commit]),
    );
  }

  async clear({ refs, parcel: id }: DispatchRecord): Promise<void> {
    if (refs) await this.deletions.add(refs, payloadRefs(id));
  }

  /** From now on, deletions do not wait for others. */
  hurry(): void {
    this.leaving.abort();
  }

  private async pace(): Promise<void> {
    const earlyMs = (this.pushedAt.shift() ?? 0) + TWO_PUSHES_MS - performance.now();
    if (earlyMs > 0) await sleep(earlyMs);
    this.pushedAt.push(performance.now());
  }
}

/** One call at a time, with all that was added for that remote while the one before it ran. */
class Batches<Item> {
  idle: Promise<unknown> = Promise.resolve();
  private readonly open = new Map<string, { items: Item[]; done: Promise<void> }>();

  constructor(
    private readonly call: (remote: Remote, items: Item[]) => Promise<void>,
    private readonly gather: () => Promise<unknown>,
  ) {}

  add(remote: Remote, item: Item): Promise<void> {
    const key = JSON.stringify(remote);
    const open = this.open.get(key);
    if (open && open.items.length < LARGEST_BATCH) {
      open.items.push(item);
      return open.done;
    }

    const items = [item];
    const done = this.idle.then(this.gather).then(() => {
      if (this.open.get(key)?.items === items) this.open.delete(key);
      return this.call(remote, items);
    });
    this.open.set(key, { items, done });
    this.idle = done.catch(() => {});
    return done;
  }
}

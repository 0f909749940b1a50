import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../../base/refusal.ts";

// What the runner and the workers ask of the queue.

import { UsageError } from "../../../base/refusal.ts";

export const PRESENCE_MS = 10_000;

const SECRET_PARAMETERS = ["password", "sslpassword"];

/** Who may take a job: the workers that were started for this project and agent. */
export type QueueRoute = { project: string; agent: string };

type SendOptions = {
  /** How long a claim lasts without `renew`. */
  leaseMs?: number;
  /** How often the job is delivered again after a lost claim or `fail`. */
  retries?: number;
};

export type QueueOutcome =
  | { state: "queued" | "active"; deliveries: number }
  | { state: "completed"; deliveries: number; output: unknown }
  | { state: "failed"; deliveries: number; reason: string }
  | { state: "cancelled"; deliveries: number };

/** One delivery of a job. Each method answers false once the claim is lost or the job is cancelled. */
export type QueueClaim = {
  id: string;
  route: QueueRoute;
  payload: unknown;
  /** 1 for the first delivery. */
  delivery: number;
  /** Call `renew` about three times in this span. */
  leaseMs: number;
  /** A worker may set the span of its own lease. */
  renew(leaseMs?: number): Promise<boolean>;
  complete(output: unknown): Promise<boolean>;
  /** Gives up this delivery. The job goes out again while it has retries left. */
  fail(reason: string): Promise<boolean>;
  /** Hands the job back at once, for another worker. It costs no retry. */
  release(): Promise<boolean>;
};

/** What a worker says of itself. */
export type Presence = {
  id: string;
  host: string;
  projects: string[];
  agents: string[];
  /** It takes no checks or `run:` stages. */
  agents_only?: boolean;
  /** How many jobs it runs at once. */
  capacity: number;
  /** The jobs that it is running. */
  jobs: string[];
  state: "working" | "draining";
};

export type FleetWorker = Omit<Presence, "state"> & {
  state: Presence["state"] | "lost";
  started_at: string;
  seen_at: string;
};

export type Backlog = QueueRoute & { queued: number; active: number };

/**
 * Every call waits out a short outage, such as a restart of PostgreSQL, and then throws the refusal
 * `queue-unreachable`. Any call may be repeated.
 */
export type FleetQueue = {
  /** The URL without its password. */
  address: string;

  /** `id` is any text, unique in the whole queue. Sending a known id again changes nothing. */
  send(route: QueueRoute, id: string, payload: unknown, options?: SendOptions): Promise<void>;
  /** An id that was never sent, or is forgotten, has no entry. */
  outcomes(ids: string[]): Promise<Map<string, QueueOutcome>>;
  cancel(id: string): Promise<void>;
  /** Deletes a job with its payload and output. Call it once the outcome is safe in the Desk. */
  forget(id: string): Promise<void>;

  /** Takes one job. With `waitMs` it keeps asking for that long, or until `signal` aborts. */
  claim(
    routes: QueueRoute[],
    options?: { waitMs?: number; signal?: AbortSignal },
  ): Promise<QueueClaim | undefined>;

  /** Call it on each change, and at least every `PRESENCE_MS`. */
  announce(presence: Presence): Promise<void>;
  leave(workerId: string): Promise<void>;
  workers(): Promise<FleetWorker[]>;
  backlog(): Promise<Backlog[]>;

  close(): Promise<void>;
};

export type QueueOptions = {
  /** How long a call waits for a server that has stopped answering. */
  patienceMs?: number;
  /** Hears of an outage, once each. */
  warn?: (message: string) => void;
};

/** Whether this worker will take that route's jobs. An empty agent stands for commands. */
export function serves(worker: FleetWorker, { project, agent }: QueueRoute): boolean {
  const takesAgent = agent === "" ? !worker.agents_only : worker.agents.includes(agent);
  return worker.state === "working" && worker.projects.includes(project) && takesAgent;
}

/** A queue's URL, taken apart so that its password can be kept out of whatever is shown. */
export function parseQueueUrl(text: string): { url: string; address: string } {
  const url = URL.parse(text.trim());

  // A bare `/`, `?` or `#` in a password ends the host early, and the rest would pass for a path.
  const spilled = url && `${url.pathname}${url.search}${url.hash}`.includes("@");
  if (!url || spilled || !["postgres:", "postgresql:"].includes(url.protocol)) {
    throw new UsageError("The queue is not a PostgreSQL URL.", {
      hint: "Write postgres://USER:PASSWORD@HOST:5432/DATABASE, and percent-encode any / ? # @ in the password.",
    });
  }

  const user = url.username ? `${url.username}@` : "";
  return { url: url.href, address: `${url.protocol}//${user}${url.host}${url.pathname}` };
}

/** Anyone on the machine can read a process's arguments, until its title overwrites them. */
export function hideFromTitle(text: string): void {
  const { url, address } = parseQueueUrl(text);
  const { password, searchParams } = new URL(url);
  const hasSecret = password !== "" || SECRET_PARAMETERS.some((name) => searchParams.has(name));

  const words = process.argv.slice(2);
  if (!hasSecret || !words.some((word) => word.includes(text))) return;
  process.title = ["deskmoot", ...words.map((word) => word.replaceAll(text, () => address))].join(" ");
}

const OUTAGE_PAUSE_MS = 1000;

export function isOutage(error: unknown): boolean {
  return error instanceof Refusal && error.code === "queue-unreachable";
}

/** Repeats a call for as long as the queue is away. An abort lets a call that is under way finish. */
export async function retryInOutage<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (!isOutage(error)) throw error;
      await sleep(OUTAGE_PAUSE_MS, undefined, { signal });
    }
  }
}

/** The same for a runner, whom Ctrl-C must free at once. */
export function outwaitingOutage<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
  return retryInOutage(signal, () => unlessAborted(signal, call));
}

export function unlessAborted<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = (): void => reject(signal.reason);
    signal.addEventListener("abort", abort);
    call()
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}

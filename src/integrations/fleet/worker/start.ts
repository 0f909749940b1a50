import { hostname } from "node:os";
import { randomHex } from "../../../base/names.ts";
import { UsageError } from "../../../base/refusal.ts";
import type { Context } from "../../../engine/context.ts";
import { progressReporter } from "../../../engine/progress.ts";
import { requireSandbox } from "../../../engine/require-sandbox.ts";
import { openQueue } from "../queue/open.ts";
import { makeOffer, type OfferRequest, routesOf } from "./offer.ts";
import { QueueWorker } from "./queue-worker.ts";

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

import * as v from "valibot";
import { Refusal } from "../../../base/refusal.ts";
import { showingWait } from "../../../engine/waiting.ts";
import type { Work } from "../../../engine/work.ts";
import { outwaitingOutage } from "../outage.ts";
import { NO_AGENT, type Receipt, ReceiptSchema } from "../payload.ts";
import type { QueueOutcome, QueueRoute } from "../queue/queue.ts";
import type { Tracker } from "./tracker.ts";

/** A worker that is idle has taken a job by now. */
const UNREMARKABLE_MS = 1500;

interface Watch {
  tracker: Tracker;
  note(text: string): void;
}

export async function awaitReceipt(
  work: Work,
  id: string,
  route: QueueRoute,
  watch: Watch,
): Promise<Receipt> {
  const { tracker } = watch;
  const poll = () => outwaitingOutage(work.signal, () => tracker.poll(id));

  const awaitWorker = async (because: (reason: string) => void): Promise<QueueOutcome | undefined> => {
    for (const since = Date.now(); ; ) {
      const outcome = await poll();
      if (outcome?.state !== "queued") return outcome;
      if (Date.now() - since > UNREMARKABLE_MS) because(await whyQueued(work, route, watch));
    }
  };

  for (;;) {
    let outcome = await showingWait(work, awaitWorker);
    if (outcome?.state === "active") {
      work.activity(outcome.deliveries > 1 ? "on another worker, since one was lost" : "on a worker");
    }
    while (outcome?.state === "active") outcome = await poll();
    if (outcome?.state !== "queued") return receiptIn(outcome);
  }
}

async function whyQueued(
  work: Work,
  { project, agent }: QueueRoute,
  { tracker, note }: Watch,
): Promise<string> {
  const workers = await outwaitingOutage(work.signal, () => tracker.workers());
  const takesIt = workers.some(
    ({ projects, agents }) => projects.includes(project) && (agent === NO_AGENT || agents.includes(agent)),
  );
  if (takesIt) return "waiting for a free worker";

  const jobs = agent === NO_AGENT ? `commands of ${project}` : `jobs of ${project} for ${agent}`;
  note(`No worker takes ${jobs}, so they wait. See who is there: deskmoot worker list`);
  return `no worker takes ${jobs}`;
}

function receiptIn(outcome: QueueOutcome | undefined): Receipt {
  if (outcome?.state === "failed") {
    throw new Refusal(
      "lost",
      `No worker finished it in ${outcome.deliveries} deliveries: ${outcome.reason}`,
      { hint: "deskmoot worker list" },
    );
  }
  if (outcome?.state !== "completed")
    throw new Refusal("lost", "Something else took it out of the queue.", { hint: "deskmoot worker list" });

  const read = v.safeParse(ReceiptSchema, outcome.output);
  if (read.success) return read.output;
  throw new Refusal("bad-receipt", `Its worker's receipt cannot be read: ${v.summarize(read.issues)}`, {
    hint: "Run the same version of Deskmoot here and on the workers.",
  });
}

import { randomUUID } from "node:crypto";
import { Refusal } from "../../../base/refusal.ts";
import { findProject } from "../../../desk/projects/project.ts";
import { requireListedAgent } from "../../../engine/agent-jobs/agents.ts";
import { isAgentJob } from "../../../engine/records/agent-job.ts";
import { requireSite } from "../../../engine/records/run.ts";
import type { Outcome, Work } from "../../../engine/work.ts";
import { outwaitingOutage, unlessAborted } from "../outage.ts";
import type { FleetQueue, QueueRoute } from "../queue/queue.ts";
import { NO_AGENT } from "../shared/parcel.ts";
import { awaitReceipt } from "./await-receipt.ts";
import { takeCommit } from "./commits.ts";
import type { Courier } from "./courier.ts";
import { pack } from "./pack.ts";
import type { Tracker } from "./tracker.ts";
import { recordAttempts, resultOf } from "./unpack.ts";
import { findWaybill, removeWaybill, type Waybill, writeWaybill } from "./waybill.ts";

/** What one job needs of its dispatcher. */
export interface Carrier {
  queue: FleetQueue;
  tracker: Tracker;
  courier: Courier;
  note(text: string): void;
  discard(waybill: Waybill): Promise<void>;
}

/** Has a worker do the job. After a kill at any point, it goes on with the same parcel. */
export async function ship(work: Work, carrier: Carrier): Promise<Outcome> {
  const route = routeOf(work);
  const waybill = (await adopt(work, carrier)) ?? (await send(work, route, carrier));
  const receipt = await awaitReceipt(work, waybill.parcel, route, carrier);

  recordAttempts(work, waybill, receipt);
  try {
    await takeCommit(work, waybill, receipt);
  } catch (error) {
    writeWaybill(work.desk, { ...waybill, unclaimed: true });
    throw error;
  }
  return { result: await resultOf(work, waybill, receipt) };
}

function routeOf({ desk, env, job }: Work): QueueRoute {
  const { project = "", agent = "" } = job;
  return {
    project,
    agent: isAgentJob(job)
      ? requireListedAgent(desk, agent, env, { ephemeral: job.ephemeral }).portfolio
      : NO_AGENT,
  };
}

/** The parcel that an earlier runner sent for this job, if it is still of use. */
async function adopt({ desk, job, signal }: Work, { queue, discard }: Carrier): Promise<Waybill | undefined> {
  const earlier = findWaybill(desk, job.id);
  if (!earlier) return undefined;

  if (earlier.unclaimed || earlier.since === job.started_at) {
    const outcomes = await outwaitingOutage(signal, () => queue.outcomes([earlier.parcel]));
    const state = outcomes.get(earlier.parcel)?.state ?? "cancelled";
    if (state !== "cancelled")
      return writeWaybill(desk, { ...earlier, since: job.started_at, unclaimed: false });
  }
  await outwaitingOutage(signal, () => discard(earlier));
  return undefined;
}

async function send(work: Work, route: QueueRoute, { queue, courier }: Carrier): Promise<Waybill> {
  const { desk, run, job, signal } = work;
  const parcel = await pack(work, randomUUID());
  const remote = findProject(desk, route.project)?.remote ?? "origin";
  const waybill = writeWaybill(desk, {
    parcel: parcel.id,
    job: job.id,
    queue: queue.address,
    since: job.started_at,
    attempts: job.attempts.length,
    refs: parcel.code && { repository: requireSite(run).repository, remote },
    head: parcel.code?.head,
  });

  try {
    await unlessAborted(signal, () => courier.send(waybill, parcel));
  } catch (error) {
    if (error instanceof Refusal && error.code === "no-remote") removeWaybill(desk, waybill);
    throw error;
  }
  await outwaitingOutage(signal, () => queue.send(route, parcel.id, parcel));
  return waybill;
}

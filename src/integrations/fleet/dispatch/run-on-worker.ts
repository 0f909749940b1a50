import { randomUUID } from "node:crypto";
import { Refusal } from "../../../base/refusal.ts";
import { findProject } from "../../../desk/projects/project.ts";
import { requireListedAgent } from "../../../engine/agent-jobs/agents.ts";
import { isAgentJob } from "../../../engine/records/agent-job.ts";
import { requireSite } from "../../../engine/records/run.ts";
import type { Outcome, Work } from "../../../engine/work.ts";
import { outwaitingOutage, unlessAborted } from "../outage.ts";
import { NO_AGENT } from "../payload.ts";
import type { FleetQueue, QueueRoute } from "../queue/queue.ts";
import { awaitReceipt } from "./await-receipt.ts";
import { takeCommit } from "./commits.ts";
import { type Dispatch, findDispatch, removeDispatch, writeDispatch } from "./dispatch-record.ts";
import { pack } from "./pack.ts";
import type { RefPusher } from "./ref-pusher.ts";
import type { Tracker } from "./tracker.ts";
import { recordAttempts, resultOf } from "./unpack.ts";

/** What one job needs of its dispatcher. */
export interface Sender {
  queue: FleetQueue;
  tracker: Tracker;
  pusher: RefPusher;
  note(text: string): void;
  discard(dispatch: Dispatch): Promise<void>;
}

/** Has a worker do the job. After a kill at any point, it goes on with the same payload. */
export async function runOnWorker(work: Work, sender: Sender): Promise<Outcome> {
  const route = routeOf(work);
  const dispatch = (await adopt(work, sender)) ?? (await send(work, route, sender));
  const receipt = await awaitReceipt(work, dispatch.parcel, route, sender);

  recordAttempts(work, dispatch, receipt);
  try {
    await takeCommit(work, dispatch, receipt);
  } catch (error) {
    writeDispatch(work.desk, { ...dispatch, unclaimed: true });
    throw error;
  }
  return { result: await resultOf(work, dispatch, receipt) };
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

/** The payload that an earlier runner sent for this job, if it is still of use. */
async function adopt({ desk, job, signal }: Work, { queue, discard }: Sender): Promise<Dispatch | undefined> {
  const earlier = findDispatch(desk, job.id);
  if (!earlier) return undefined;

  if (earlier.unclaimed || earlier.since === job.started_at) {
    const outcomes = await outwaitingOutage(signal, () => queue.outcomes([earlier.parcel]));
    const state = outcomes.get(earlier.parcel)?.state ?? "cancelled";
    if (state !== "cancelled")
      return writeDispatch(desk, { ...earlier, since: job.started_at, unclaimed: false });
  }
  await outwaitingOutage(signal, () => discard(earlier));
  return undefined;
}

async function send(work: Work, route: QueueRoute, { queue, pusher }: Sender): Promise<Dispatch> {
  const { desk, run, job, signal } = work;
  const payload = await pack(work, randomUUID());
  const remote = findProject(desk, route.project)?.remote ?? "origin";
  const dispatch = writeDispatch(desk, {
    parcel: payload.id,
    job: job.id,
    queue: queue.address,
    since: job.started_at,
    attempts: job.attempts.length,
    refs: payload.code && { repository: requireSite(run).repository, remote },
    head: payload.code?.head,
  });

  try {
    await unlessAborted(signal, () => pusher.send(dispatch, payload));
  } catch (error) {
    if (error instanceof Refusal && error.code === "no-remote") removeDispatch(desk, dispatch);
    throw error;
  }
  await outwaitingOutage(signal, () => queue.send(route, payload.id, payload));
  return dispatch;
}

import { randomUUID } from "node:crypto";
import * as v from "valibot";
import { Refusal } from "../../../base/refusal.ts";
import { findProject } from "../../../desk/projects/project.ts";
import { requireListedAgent } from "../../../engine/agent-jobs/agents.ts";
import { showingWait } from "../../../engine/limits.ts";
import { isAgentJob } from "../../../engine/records/agent-job.ts";
import { requireSite } from "../../../engine/records/run.ts";
import type { Outcome, Work } from "../../../engine/work.ts";
import { withLease } from "../../../engine/workspaces/occupancy.ts";
import { followBranch, moveBranch } from "../../../git/move-branch.ts";
import { fetchRefs } from "../../../git/remote.ts";
import { branchTip, isAncestor, resolveCommit } from "../../../git/repository.ts";
import { NO_AGENT, type Receipt, ReceiptSchema, returnedRef } from "../payload.ts";
import {
  type FleetQueue,
  outwaitingOutage,
  type QueueOutcome,
  type QueueRoute,
  unlessAborted,
} from "../queue/queue.ts";
import type { RefPusher, Tracker } from "./batching.ts";
import { type DispatchRecord, findDispatch, removeDispatch, writeDispatch } from "./dispatch-record.ts";
import { pack } from "./pack.ts";
import { recordAttempts, resultOf } from "./unpack.ts";

/** A worker that is idle has taken a job by now. */
const UNREMARKABLE_MS = 1500;

async function awaitReceipt(work: Work, id: string, route: QueueRoute, sender: Sender): Promise<Receipt> {
  const { tracker } = sender;
  const poll = () => outwaitingOutage(work.signal, () => tracker.poll(id));

  const awaitWorker = async (because: (reason: string) => void): Promise<QueueOutcome | undefined> => {
    for (const since = Date.now(); ; ) {
      const outcome = await poll();
      if (outcome?.state !== "queued") return outcome;
      if (Date.now() - since > UNREMARKABLE_MS) because(await whyQueued(work, route, sender));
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
  { tracker, note }: Sender,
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

/** What one job needs of its dispatcher. */
export interface Sender {
  queue: FleetQueue;
  tracker: Tracker;
  pusher: RefPusher;
  note(text: string): void;
  discard(dispatch: DispatchRecord): Promise<void>;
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
async function adopt(
  { desk, job, signal }: Work,
  { queue, discard }: Sender,
): Promise<DispatchRecord | undefined> {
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

async function send(work: Work, route: QueueRoute, { queue, pusher }: Sender): Promise<DispatchRecord> {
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

/** Brings a writer's branch, and its worktree if there is one, forward to the commit that came back. */
async function takeCommit(work: Work, dispatch: DispatchRecord, receipt: Receipt): Promise<void> {
  const { env, signal, job } = work;
  if (job.place?.kind !== "branch" || !dispatch.refs) return;
  const { repository, remote } = dispatch.refs;
  const { branch, worktree, start } = job.place;
  const { returned } = receipt;

  if (returned && !(await resolveCommit(repository, returned.commit))) {
    await fetchRefs(repository, remote, [returnedRef(dispatch.parcel, returned.delivery)], { env, signal });
  }

  await withLease(work, worktree, async () => {
    const from = await branchTip(repository, branch);
    const to = returned?.commit ?? from ?? dispatch.head ?? start;
    const obstacle = await advance(repository, { branch, from, to }, dispatch.head);
    if (obstacle === undefined) return;

    const message = `The work of ${receipt.worker} came back as ${to.slice(0, 12)}, but cannot go on ${branch}.`;
    throw new Refusal("branch-changed", `${message} ${obstacle}`, {
      hint: `Put that right, and the work is taken up without running again: deskmoot resume ${job.root} --queue <url>`,
    });
  });
}

/** Gives what is in the way. `sent` is where the branch stood when the job went out. */
async function advance(
  repository: string,
  { branch, from, to }: { branch: string; from: string | undefined; to: string },
  sent: string | undefined,
): Promise<string | undefined> {
  if (from === to) return undefined;

  if (from && (await isAncestor(repository, from, to))) {
    const landing = await moveBranch(repository, { branch, from, to, guard: () => {} });
    if (landing.outcome === "blocked") return `In ${landing.checkout}: ${landing.reason}`;
    if (landing.outcome === "moved") return undefined;
  } else if (from === undefined || from === sent) {
    // The branch is new, or its writer rewrote commits, as it may here.
    await followBranch(repository, { branch, from, to });
    return undefined;
  } else if (await isAncestor(repository, to, from)) {
    return undefined;
  }
  return `The branch has gained other commits; join them with \`git merge ${to.slice(0, 12)}\`.`;
}

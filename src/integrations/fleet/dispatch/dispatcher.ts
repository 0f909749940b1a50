import { Refusal } from "../../../base/refusal.ts";
import { onceEach } from "../../../base/wording.ts";
import { actionOf } from "../../../engine/action.ts";
import type { Context } from "../../../engine/context.ts";
import { FLEET_AGENTS, type Fleet } from "../../../engine/fleet.ts";
import { findJob, isOver } from "../../../engine/records/job.ts";
import { isJobOf, type Job } from "../../../engine/records/job-schema.ts";
import type { Run } from "../../../engine/records/run.ts";
import { loadActions } from "../../../engine/registry.ts";
import { execute } from "../../../engine/runner/execute.ts";
import type { JobContext, Outcome, Work } from "../../../engine/work.ts";
import { checkAhead } from "../../../features/landing/queue/check-ahead.ts";
import type { Store } from "../../../store/store.ts";
import { openQueue } from "../queue/open.ts";
import { type FleetQueue, unlessAborted } from "../queue/queue.ts";
import { RefPusher, Tracker } from "./batching.ts";
import { type DispatchRecord, findDispatch, listDispatches, removeDispatch } from "./dispatch-record.ts";
import { runOnWorker } from "./run-on-worker.ts";

/** How long Ctrl-C waits for a queue or a remote that does not answer. */
const LEAVING_MS = 10_000;

/** The runners' side of a fleet. One serves all the runners of a process. */
export class Dispatcher implements Fleet {
  readonly address: string;
  private readonly tracker: Tracker;
  private readonly pusher: RefPusher;
  private readonly closed = new AbortController();
  private readonly tidying = new Map<string, Promise<void>>();
  private readonly noteOnce: (text: string) => void;
  private isInterrupted = false;

  static async open(url: string, context: Context): Promise<Dispatcher> {
    return new Dispatcher(await openQueue(url, { warn: context.warn }), context);
  }

  private constructor(
    private readonly queue: FleetQueue,
    private readonly context: Context,
  ) {
    this.address = queue.address;
    this.noteOnce = onceEach(context.note);
    this.tracker = new Tracker(queue);
    this.pusher = new RefPusher(context.env, this.closed.signal);
  }

  async agents(): Promise<string[]> {
    return [...new Set((await this.tracker.workers()).flatMap(({ agents }) => agents))];
  }

  async execute(jobContext: JobContext, run: Run, job: Job): Promise<Job> {
    const { context, desk, env } = jobContext;
    const { isPortable } = actionOf(await loadActions(context.registry), job);
    if (!isPortable) return execute(jobContext, run, job);
    if (staysHere(desk, run, job)) {
      return execute({ ...jobContext, env: { ...env, [FLEET_AGENTS]: undefined } }, run, job);
    }

    const send = (work: Work): Promise<Outcome> =>
      runOnWorker(work, {
        queue: this.queue,
        tracker: this.tracker,
        pusher: this.pusher,
        note: this.noteOnce,
        discard: (dispatch) => this.discard(desk, dispatch),
      });
    const landing = isJobOf("check", job) && job.landing;
    const ended = await execute(jobContext, run, job, (work) =>
      landing ? checkAhead(work, landing, send) : send(work),
    );

    this.isInterrupted ||= !isOver(ended);
    const dispatch = findDispatch(desk, job.id);
    if (dispatch) this.tidy(desk, dispatch, ended);
    return ended;
  }

  /** Clears away the payloads of jobs that ended with no runner to do so. */
  sweep(desk: Store): void {
    for (const dispatch of listDispatches(desk)) {
      const job = findJob(desk, dispatch.job);
      if (dispatch.queue === this.address && (!job || isOver(job))) this.tidy(desk, dispatch, job);
    }
  }

  async close(): Promise<void> {
    this.pusher.hurry();
    const signal = this.isInterrupted ? AbortSignal.timeout(LEAVING_MS) : new AbortController().signal;
    await unlessAborted(signal, () => Promise.all(this.tidying.values())).catch((error: unknown) => {
      if (!signal.aborted) throw error;
      this.context.warn("The queue or the remote did not answer, so jobs may still be running on workers.");
    });
    this.closed.abort();
    await this.queue.close();
  }

  /** In the background, so that the next job does not wait for it. */
  private tidy(desk: Store, dispatch: DispatchRecord, job: Job | undefined): void {
    if (this.tidying.has(dispatch.parcel) || (dispatch.unclaimed && job?.state === "failed")) return;

    const tidied = job && !isOver(job) ? this.recall(desk, dispatch) : this.discard(desk, dispatch);
    const reported = tidied.catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      this.context.warn(`The next run on this queue will clear up after ${dispatch.job}. ${error.message}`);
    });
    this.tidying.set(dispatch.parcel, reported);
  }

  /** Stops an interrupted job's worker. A receipt that is there already stays for `resume`. */
  private async recall(desk: Store, dispatch: DispatchRecord): Promise<void> {
    await this.queue.cancel(dispatch.parcel);
    const outcome = (await this.queue.outcomes([dispatch.parcel])).get(dispatch.parcel);
    if (outcome?.state !== "completed") await this.discard(desk, dispatch);
  }

  private async discard(desk: Store, dispatch: DispatchRecord): Promise<void> {
    await this.queue.forget(dispatch.parcel);
    await this.pusher.clear(dispatch);
    removeDispatch(desk, dispatch);
  }
}

/** No worker has the user's folder, none may check out a stranger's fork, and a live attempt is heard out. */
function staysHere(desk: Store, { site }: Run, { project, place, code, needs, attempts }: Job): boolean {
  const getsCode = (): boolean =>
    Boolean(code?.start ?? code?.write) || needs.some((id) => findJob(desk, id)?.result?.commit);
  const isInFolder = place?.kind === "folder" && !(code && getsCode());
  const isUnderWay = attempts.some(({ ended_at }) => ended_at === undefined);
  return !site || project === undefined || site.quarantine !== undefined || isInFolder || isUnderWay;
}

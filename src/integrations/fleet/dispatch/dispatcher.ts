import { Refusal } from "../../../base/refusal.ts";
import { onceEach } from "../../../base/wording.ts";
import { actionOf } from "../../../engine/action.ts";
import { FLEET_AGENTS } from "../../../engine/agent-jobs/fleet-agents.ts";
import type { Context } from "../../../engine/context.ts";
import { execute } from "../../../engine/execute.ts";
import type { Fleet } from "../../../engine/fleet.ts";
import { findJob, isOver } from "../../../engine/records/job.ts";
import { isJobOf, type Job } from "../../../engine/records/job-schema.ts";
import type { Run } from "../../../engine/records/run.ts";
import { loadActions } from "../../../engine/registry.ts";
import type { JobContext, Outcome, Work } from "../../../engine/work.ts";
import { checkAhead } from "../../../features/landing/queue/check-ahead.ts";
import type { Store } from "../../../store/store.ts";
import { unlessAborted } from "../outage.ts";
import { openQueue } from "../queue/open.ts";
import type { FleetQueue } from "../queue/queue.ts";
import { Courier } from "./courier.ts";
import { ship } from "./shipment.ts";
import { Tracker } from "./tracker.ts";
import { findWaybill, listWaybills, removeWaybill, type Waybill } from "./waybill.ts";

/** How long Ctrl-C waits for a queue or a remote that does not answer. */
const LEAVING_MS = 10_000;

/** The runners' side of a fleet. One serves all the runners of a process. */
export class Dispatcher implements Fleet {
  readonly address: string;
  private readonly tracker: Tracker;
  private readonly courier: Courier;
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
    this.courier = new Courier(context.env, this.closed.signal);
  }

  /** What the workers offer at this moment. */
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
      ship(work, {
        queue: this.queue,
        tracker: this.tracker,
        courier: this.courier,
        note: this.noteOnce,
        discard: (waybill) => this.discard(desk, waybill),
      });
    const landing = isJobOf("check", job) && job.landing;
    const ended = await execute(jobContext, run, job, (work) =>
      landing ? checkAhead(work, landing, send) : send(work),
    );

    this.isInterrupted ||= !isOver(ended);
    const waybill = findWaybill(desk, job.id);
    if (waybill) this.tidy(desk, waybill, ended);
    return ended;
  }

  /** Clears away the parcels of jobs that ended with no runner to do so. */
  sweep(desk: Store): void {
    for (const waybill of listWaybills(desk)) {
      const job = findJob(desk, waybill.job);
      if (waybill.queue === this.address && (!job || isOver(job))) this.tidy(desk, waybill, job);
    }
  }

  async close(): Promise<void> {
    this.courier.hurry();
    const signal = this.isInterrupted ? AbortSignal.timeout(LEAVING_MS) : new AbortController().signal;
    await unlessAborted(signal, () => Promise.all(this.tidying.values())).catch((error: unknown) => {
      if (!signal.aborted) throw error;
      this.context.warn("The queue or the remote did not answer, so jobs may still be running on workers.");
    });
    this.closed.abort();
    await this.queue.close();
  }

  /** In the background, so that the next job does not wait for it. */
  private tidy(desk: Store, waybill: Waybill, job: Job | undefined): void {
    if (this.tidying.has(waybill.parcel) || (waybill.unclaimed && job?.state === "failed")) return;

    const tidied = job && !isOver(job) ? this.recall(desk, waybill) : this.discard(desk, waybill);
    const reported = tidied.catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      this.context.warn(`The next run on this queue will clear up after ${waybill.job}. ${error.message}`);
    });
    this.tidying.set(waybill.parcel, reported);
  }

  /** Stops an interrupted job's worker. A receipt that is there already stays for `resume`. */
  private async recall(desk: Store, waybill: Waybill): Promise<void> {
    await this.queue.cancel(waybill.parcel);
    const outcome = (await this.queue.outcomes([waybill.parcel])).get(waybill.parcel);
    if (outcome?.state !== "completed") await this.discard(desk, waybill);
  }

  private async discard(desk: Store, waybill: Waybill): Promise<void> {
    await this.queue.forget(waybill.parcel);
    await this.courier.clear(waybill);
    removeWaybill(desk, waybill);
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

import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, Refusal } from "../../../base/refusal.ts";
import type { Context } from "../../../engine/context.ts";
import type { OpenProject } from "../../../engine/projects/projects.ts";
import { failureFrom } from "../../../engine/records/result.ts";
import { loadActions } from "../../../engine/registry.ts";
import type { Reporter } from "../../../engine/work.ts";
import { tryGit } from "../../../git/git.ts";
import { fetchRefs, pushRefs } from "../../../git/remote.ts";
import { type Payload, type Receipt, returnedRef, sentRef } from "../payload.ts";
import { type QueueClaim, retryInOutage } from "../queue/queue.ts";
import { admitPayload, type Offer } from "./offer.ts";
import { failedReport, runPayload } from "./run-payload.ts";
import { Scratch } from "./scratch.ts";
import { keepUnfinished } from "./unfinished.ts";

/** Short, since `git gc` may take a commit that no ref holds. */
const TRUSTED_MS = 10_000;

/** A run's jobs mostly name the same commits, one after another. */
let lastSeen: { what: string; at: number } | undefined;

/** Whether the clone has these commits with all their files. */
async function hasWhole(repository: string, commits: string[]): Promise<boolean> {
  const what = [repository, ...commits].join("\0");
  if (lastSeen?.what === what && performance.now() - lastSeen.at < TRUSTED_MS) return true;

  // A fetch that was killed may have left a commit without its files, so Git walks all that no ref holds.
  const walk = ["rev-list", "--quiet", "--objects", ...commits, "--not", "--all", "--"];
  const isWhole = (await tryGit(repository, walk)).status === 0;
  if (isWhole) lastSeen = { what, at: performance.now() };
  return isWhole;
}

/** Renewing is also how a cancel is noticed, so it is never rarer than this. */
const LONGEST_RENEWAL_MS = 5000;
const RETRY_MS = 1000;
const PUSH_TRIES = 4;

export type DeliveryEnd = "done" | "failed" | "dropped" | "returned";

/** What every delivery of one worker shares. */
export interface WorkerContext {
  context: Context;
  name: string;
  offer: Offer;
  env: NodeJS.ProcessEnv;
  reporter: Reporter;
  /** How long this worker may be silent before its jobs go to others. */
  leaseMs: number;
  warn(text: string): void;
  /** Aborts when the worker must hand its jobs back. */
  recall: AbortSignal;
}

function settingOf({ context, name, offer, env, reporter, warn }: WorkerContext) {
  // So that the sandbox guards the owner's Desk as it does the scratch one.
  const around = { context, env: { ...env, ATDD_WORKFLOW_ROOT: offer.desk.root }, reporter };
  return { around, keeper: { name, desk: offer.desk, warn } };
}

/** Clears a delivery whose receipt nobody has taken, and keeps its work. */
export function clearUnfinished(workerContext: WorkerContext, scratch: Scratch): Promise<void> {
  const { around, keeper } = settingOf(workerContext);
  return scratch.clear(() => keepUnfinished(around, scratch, keeper));
}

/** One claimed job, from its payload to its receipt. */
export class WorkerDelivery {
  /** The job's id in the runner's Desk, once the payload is read. */
  label: string;
  private readonly lost = new AbortController();
  private readonly over = new AbortController();
  private readonly signal: AbortSignal;
  private scratch: Scratch | undefined;

  constructor(
    private readonly workerContext: WorkerContext,
    private readonly claim: QueueClaim,
  ) {
    this.label = claim.id;
    this.signal = AbortSignal.any([this.lost.signal, workerContext.recall]);
  }

  async run(): Promise<DeliveryEnd> {
    const renewing = this.keepClaim();
    try {
      if (this.workerContext.leaseMs !== this.claim.leaseMs) await this.requireClaim();
      return await this.handIn(await this.work());
    } catch (error) {
      return await this.giveUp(error);
    } finally {
      this.over.abort();
      await renewing;
    }
  }

  async clear(end: DeliveryEnd): Promise<void> {
    if (end === "done" || end === "failed") await this.scratch?.clear();
    else if (this.scratch) await clearUnfinished(this.workerContext, this.scratch);
  }

  private async work(): Promise<Receipt> {
    const { context, name: worker, offer, env } = this.workerContext;
    const heading = { schema: "deskmoot/receipt/v1", worker } as const;

    let payload: Payload;
    try {
      payload = admitPayload(this.claim.payload, offer, await loadActions(context.registry));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.workerContext.warn(`Job ${this.label} is refused. ${error.message}`);
      return { ...heading, ...failedReport(error) };
    }
    this.label = payload.job.id;

    const { id, place } = payload.job;
    const clone = place && offer.projects.get(payload.project ?? "");
    const writer =
      place?.kind === "branch" ? { job: id, head: payload.code?.head ?? place.start } : undefined;
    const scratch = Scratch.open(env);
    this.scratch = scratch;
    scratch.prepare(offer.desk, clone && { repository: clone.project.repository, writer });
    if (clone) await this.fetch(clone, payload);

    const { around, keeper } = settingOf(this.workerContext);
    const { report, tip } = await runPayload(
      { ...around, signal: this.signal },
      scratch,
      payload,
      clone,
      keeper,
    );
    if (!clone || tip === undefined || tip === writer?.head) return { ...heading, ...report };

    await this.push(clone, tip, returnedRef(payload.id, scratch.id));
    return { ...heading, ...report, returned: { commit: tip, delivery: scratch.id } };
  }

  private async handIn(receipt: Receipt): Promise<DeliveryEnd> {
    try {
      if (!(await retryInOutage(this.signal, () => this.claim.complete(receipt)))) return this.drop();
      return receipt.failure ? "failed" : "done";
    } catch (error) {
      const isTooLarge = error instanceof Refusal && error.code === "queue-too-large";
      if (!isTooLarge || receipt.failure?.kind === error.code) throw error;
      // Another worker would only pay for the same result again.
      return this.handIn({ ...receipt, result: undefined, logs: {}, failure: failureFrom(error) });
    }
  }

  private async fetch({ project }: OpenProject, { id, code }: Payload): Promise<void> {
    const commits = code?.commits ?? [];
    if (await hasWhole(project.repository, commits)) return;

    const refs = commits.map((commit) => sentRef(id, commit));
    const connection = { env: this.workerContext.env, signal: this.signal };
    await fetchRefs(project.repository, project.remote ?? "origin", refs, connection);
  }

  /** The work is paid for by now, so one failed push does not throw it away. */
  private async push({ project }: OpenProject, commit: string, ref: string): Promise<void> {
    const { signal } = this;
    for (let tries = 1; ; tries++) {
      // Asked first, so that a worker which woke too late leaves no ref behind.
      await this.requireClaim();
      try {
        const connection = { env: this.workerContext.env, signal };
        return await pushRefs(project.repository, project.remote ?? "origin", { [ref]: commit }, connection);
      } catch (error) {
        if (tries === PUSH_TRIES) throw error;
        await sleep(RETRY_MS * 2 ** tries, undefined, { signal });
      }
    }
  }

  private async requireClaim(): Promise<void> {
    if (!(await retryInOutage(this.signal, () => this.claim.renew(this.workerContext.leaseMs))))
      this.lost.abort();
    this.signal.throwIfAborted();
  }

  private async keepClaim(): Promise<void> {
    const { signal } = this.over;
    const everyMs = Math.min(this.workerContext.leaseMs / 3, LONGEST_RENEWAL_MS);

    while (await sleep(everyMs, true, { signal }).catch(() => false)) {
      // While the queue is away nobody else can claim the job either, so the work goes on.
      if (!(await this.claim.renew(this.workerContext.leaseMs).catch(() => true))) return this.lost.abort();
    }
  }

  /** What went wrong here, such as a fetch or a full disk, may go well on another worker. */
  private async giveUp(error: unknown): Promise<DeliveryEnd> {
    if (this.lost.signal.aborted) return this.drop();

    const { name, recall, warn } = this.workerContext;
    const reason = messageOf(error);
    warn(`Job ${this.label} goes back to the queue.${recall.aborted ? "" : ` ${reason}`}`);
    const handing = recall.aborted ? this.claim.release() : this.claim.fail(`${name}: ${reason}`);
    await handing.catch((fault) => warn(`${messageOf(fault)} It goes back when its lease ends.`));
    return "returned";
  }

  private drop(): DeliveryEnd {
    this.workerContext.warn(`Job ${this.label} was cancelled or its claim was lost, so it is dropped here.`);
    return "dropped";
  }
}

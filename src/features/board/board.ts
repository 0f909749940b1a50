import { statSync } from "node:fs";
import { Refusal } from "../../base/refusal.ts";
import { onceEach } from "../../base/wording.ts";
import type { Context } from "../../engine/context.ts";
import { findJob, isAbandoned, isOver, jobFile, jobIds, runIdOf } from "../../engine/records/job.ts";
import type { Job, JobState } from "../../engine/records/job-schema.ts";
import { postedRuns, wakeWorkers } from "../../engine/records/markers.ts";
import { byUrgency, withDerivedStates } from "../../engine/records/planner.ts";
import { findRun, isForeign, isOnBoard, type Run, runStamp, unpostIfOver } from "../../engine/records/run.ts";
import { settleRun } from "../../engine/runner/drive-run.ts";
import { sendOwedEvents } from "../../engine/runs/notify.ts";
import { hasSettled } from "../../store/listing.ts";
import { BrokenRecord } from "../../store/read.ts";
import type { Store } from "../../store/store.ts";

/**
 * One process's picture of the open work. It only suggests: a claim is decided on the record, under locks.
 * A record is read again when its file has changed, and never once it is done.
 */
export class Board {
  private readonly known = new Map<string, { stamp: string | undefined; job: Job }>();
  private readonly jobIdsByRun = new Map<string, string[]>();
  private readonly runRecords = new Map<string, { stamp: string; run: Run | undefined }>();
  private queue: Job[] | undefined;

  constructor(
    readonly desk: Store,
    readonly onFault: (fault: Refusal) => void,
  ) {}

  /** Learns which runs are posted, and which jobs the `changed` ones have. By default, all have changed. */
  survey(changed?: ReadonlySet<string>): void {
    const posted = new Set(
      postedRuns(this.desk).filter((runId) => (changed && this.jobIdsByRun.has(runId)) || this.isOurs(runId)),
    );
    for (const runId of this.jobIdsByRun.keys()) {
      if (!posted.has(runId)) this.jobIdsByRun.delete(runId);
    }

    for (const runId of posted) {
      const before = this.jobIdsByRun.get(runId);
      if (before && changed && !changed.has(runId)) continue;

      const ids = jobIds(this.desk, runId);
      this.jobIdsByRun.set(runId, ids);
      if (ids.length !== before?.length) this.queue = undefined;
    }

    if (changed) return;
    // A person may have edited a priority, and what has left the board need not be remembered.
    this.queue = undefined;
    for (const records of [this.known, this.runRecords]) {
      for (const id of records.keys()) if (!posted.has(runIdOf(id))) records.delete(id);
    }
  }

  /** No lock reaches across machines, so each works only on what was posted on it. */
  private isOurs(id: string): boolean {
    const run = this.unlessBroken(() => this.run(id));
    return !run || !isForeign(this.desk, run);
  }

  /** A workflow's run holds all its stages, which is too much to read for each of them. */
  run(id: string): Run | undefined {
    const stamp = runStamp(this.desk, id);
    if (this.runRecords.get(id)?.stamp !== stamp)
      this.runRecords.set(id, { stamp, run: findRun(this.desk, id) });
    return this.runRecords.get(id)?.run;
  }

  get postedRuns(): string[] {
    return [...this.jobIdsByRun.keys()];
  }

  /** The jobs that are not over, most urgent first, each read only when its turn comes. */
  *open(mayMatter: (lastSeen: Job) => boolean = () => true): Generator<Job> {
    this.queue ??= [...this.jobIdsByRun.values()]
      .flat()
      .flatMap((id) => this.job(id) ?? [])
      .filter((job) => job.board && job.state !== "done")
      .sort(byUrgency);

    for (const lastSeen of this.queue) {
      const { id, root: runId } = lastSeen;
      const job =
        this.jobIdsByRun.has(runId) && this.isUndone(id) && mayMatter(lastSeen) ? this.job(id) : undefined;
      if (job && !isOver(job)) yield job;
    }
  }

  private readonly isUndone = (id: string): boolean => this.known.get(id)?.job.state !== "done";

  /** For one pass over many jobs: whether a job's needs are done. It reads only where a chain of needs begins. */
  needsMet(): (job: Job) => boolean {
    const visited = new Set<string>();

    return (job) => {
      const path = [job];
      for (let last = path.at(-1); last; last = path.at(-1)) {
        const id = last.needs.find(this.isUndone);
        if (id === undefined) {
          if (last !== job && this.job(last.id)?.state !== "done") return false;
          path.pop();
          continue;
        }

        const need = visited.has(id) ? undefined : (this.known.get(id)?.job ?? this.job(id));
        if (!need) return false;
        visited.add(id);
        if (need.state !== "done") path.push(need);
      }
      return true;
    };
  }

  job(id: string): Job | undefined {
    const known = this.known.get(id);
    if (known?.job.state === "done") return known.job;

    const stats = statSync(this.desk.path(jobFile(id)), { throwIfNoEntry: false });
    if (!stats) return undefined;
    const stamp = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
    if (known?.stamp === stamp) return known.job;

    const trusted = hasSettled(stats, Date.now());
    const job = this.unlessBroken(() => findJob(this.desk, id));
    if (job) this.known.set(id, { stamp: trusted ? stamp : undefined, job });
    return job;
  }

  /** As far as the job's direct needs tell: one that is blocked from further away shows as waiting. */
  stateOf(job: Job): JobState {
    if (isAbandoned(this.desk, job)) return "ready";
    if (job.state === "running" || isOver(job)) return job.state;

    const needs = job.needs.flatMap((id) => this.job(id) ?? []);
    if (needs.length < job.needs.length) return "waiting";
    return withDerivedStates([...needs, job]).find(({ id }) => id === job.id)?.state ?? job.state;
  }

  /** Whether only the run's flow can say how it goes on. */
  hasComeToRest(runId: string): boolean {
    if (this.isSeenAtWork(runId)) return false;

    return jobIds(this.desk, runId).every((id) => {
      const job = this.job(id);
      if (!job) return false;
      if (isOver(job)) return true;

      const waitsOnOtherRun = job.needs.some((need) => runIdOf(need) !== runId);
      return !waitsOnOtherRun && !["ready", "running"].includes(this.stateOf(job));
    });
  }

  /** The usual case, which can be told without reading all that waits. */
  private isSeenAtWork(runId: string): boolean {
    const hasNeedsMet = this.needsMet();
    return (this.jobIdsByRun.get(runId) ?? []).some((id) => {
      const lastSeen = this.known.get(id)?.job;
      const job = lastSeen && !isOver(lastSeen) && hasNeedsMet(lastSeen) ? this.job(id) : undefined;
      return job !== undefined && ["ready", "running"].includes(this.stateOf(job));
    });
  }

  /** One bad file spoils only itself. */
  unlessBroken<Result>(read: () => Result): Result | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof BrokenRecord)) throw error;
      this.onFault(error);
      return undefined;
    }
  }
}

export type OpenBoard = Board & { context: Context };

export function openBoard(context: Context, desk: Store): OpenBoard {
  const warn = onceEach(context.warn);
  const board = new Board(desk, ({ message }) => warn(`Left out ${message}`));
  return Object.assign(board, { context });
}

/** Ends a run in which nothing is left to do, and takes it off the board. Safe to repeat at any time. */
export async function settle(board: OpenBoard, id: string, options?: { commit: boolean }): Promise<void> {
  const { context, desk } = board;
  if (!board.hasComeToRest(id)) return;

  try {
    if (isOnBoard(findRun(desk, id))) await settleRun(context.registry, desk, id, options);
    await sendOwedEvents(context, desk);
    unpostIfOver(desk, id);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    board.onFault(error);
  }
}

/** For a command that has ended one job. */
export async function settleAfter(board: OpenBoard, runId: string): Promise<void> {
  wakeWorkers(board.desk, runId);
  await settle(board, runId);
}

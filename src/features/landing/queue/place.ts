import { setTimeout as sleep } from "node:timers/promises";
import { firstFew } from "../../../base/wording.ts";
import { taskName } from "../../../desk/tasks/task.ts";
import { pauseInLine } from "../../../engine/limits.ts";
import { requireSite, requireTask, runLockFile } from "../../../engine/records/run.ts";
import type { Work } from "../../../engine/work.ts";
import { requireTip } from "../../../engine/workspaces/delivery.ts";
import { type LandingProgress, type QueuedLanding, type QueueWait, turnsAway } from "./order.ts";
import { changeQueue, hasRunner, queueFile, readQueue } from "./queue-file.ts";

const CONFLICT_POLL_MS = 100;
// A dead runner and a commit by hand leave no trace in the queue, and looking for them costs more.
const MS_BETWEEN_LOOKS = 500;

const WAITS: Record<QueueWait["until"], string> = {
  merged: "to be merged",
  checked: "to be checked",
  landed: "to land or drop out",
};

/** One run's entry in a queue file. Every change also drops the entries of dead runners. */
class OwnEntry {
  constructor(
    private readonly work: Work,
    private readonly target: string,
    private readonly file: string,
  ) {}

  /** `own` is absent, and nobody is in front, while the run has no place. */
  read(): { own?: QueuedLanding; front: QueuedLanding[]; others: QueuedLanding[] } {
    const entries = readQueue(this.file)?.entries ?? [];
    const index = entries.findIndex(this.isOwn);
    if (index < 0) return { front: [], others: entries };
    return { own: entries[index], front: entries.slice(0, index), others: entries.toSpliced(index, 1) };
  }

  /** A run without a place takes the last. */
  write(fields: Pick<QueuedLanding, "merge" | "verdict" | "files">): void {
    const { desk, run } = this.work;
    const own = {
      root: run.id,
      task: taskName(requireTask(run)),
      runner: runLockFile(desk, run.id),
      ...fields,
    };
    changeQueue(this.file, this.target, (stored) => {
      const entries = stored.filter((entry) => this.isOwn(entry) || hasRunner(entry));
      const index = entries.findIndex(this.isOwn);
      return index < 0 ? [...entries, own] : entries.with(index, own);
    });
  }

  remove(): void {
    changeQueue(this.file, this.target, (entries) =>
      entries.filter((entry) => !this.isOwn(entry) && hasRunner(entry)),
    );
  }

  private readonly isOwn = ({ root }: QueuedLanding): boolean => root === this.work.run.id;
}

/** A run's place in the queue of its target. It lasts from job to job, until the run leaves or its runner does. */
export class QueuePlace {
  readonly conflicts: ConflictLine;
  private readonly entry: OwnEntry;
  private progress: LandingProgress = {};

  private constructor(
    private readonly work: Work,
    private readonly target: string,
    file: string,
  ) {
    this.entry = new OwnEntry(work, target, file);
    this.conflicts = new ConflictLine(work, new OwnEntry(work, target, `${file}.conflicts`));
  }

  static async of(work: Work, target: string): Promise<QueuePlace> {
    return new QueuePlace(work, target, await queueFile(requireSite(work.run).repository, target));
  }

  get hasPlace(): boolean {
    return this.entriesInFront() !== undefined;
  }

  /** Tells those behind how far this landing is. A run without a place takes the last. */
  post(progress: LandingProgress): void {
    this.progress = progress;
    this.entry.write(progress);
  }

  leave(): void {
    this.stepOut();
    this.conflicts.leave();
  }

  /** Leaves the queue, but keeps its place among those that resolve conflicts. */
  stepOut(): void {
    this.entry.remove();
  }

  /** Asks `decide` until it no longer says to wait, and meanwhile shows for whom. */
  async awaitTurn<Turn extends { kind: "base" | "go" | "stale" }>(
    decide: (front: QueuedLanding[], tip: string) => Turn | QueueWait,
    slots?: number,
  ): Promise<Turn> {
    for (let shown = ""; ; ) {
      const { front, tip } = await this.look();
      const turn = decide(front, tip);
      if (turn.kind !== "wait") return turn;

      const place = `number ${front.length + 1} in the queue for ${this.target}`;
      const detail = `${place}, waiting for ${turn.for.task} ${WAITS[turn.until]}`;
      if (detail !== shown) this.work.activity(detail);
      shown = detail;
      await this.awaitChange(front, turnsAway(front, turn, slots), this.work.signal);
    }
  }

  /** Waits in silence until the condition holds. Rejects when `signal` aborts. */
  async watch(
    condition: (front: QueuedLanding[], tip: string) => boolean,
    signal: AbortSignal,
  ): Promise<void> {
    for (;;) {
      const { front, tip } = await this.look();
      if (condition(front, tip)) return;
      await this.awaitChange(front, front.length, signal);
    }
  }

  /** The tip is read last, so that it holds every landing that has left the queue. */
  private async look(): Promise<{ front: QueuedLanding[]; tip: string }> {
    let front = this.entriesInFront();
    while (!front?.every(hasRunner)) {
      this.post(this.progress);
      front = this.entriesInFront();
    }
    return { front, tip: await requireTip(requireSite(this.work.run).repository, this.target) };
  }

  private async awaitChange(front: QueuedLanding[], turns: number, signal: AbortSignal): Promise<void> {
    const seen = JSON.stringify(front);
    const pause = pauseInLine(turns);
    for (let waited = 0; waited < MS_BETWEEN_LOOKS; waited += pause) {
      await sleep(pause, undefined, { signal });
      if (JSON.stringify(this.entriesInFront()) !== seen) return;
    }
  }

  private entriesInFront(): QueuedLanding[] | undefined {
    const { own, front } = this.entry.read();
    return own && front;
  }
}

/**
 * Landings that conflict in the same files resolve one after the other, since each that lands would void what
 * the others had resolved. A place lasts until the run leaves the queue, or its runner ends. Runs wait here
 * outside the queue, so work on other files lands past them.
 */
class ConflictLine {
  constructor(
    private readonly work: Work,
    private readonly entry: OwnEntry,
  ) {}

  /** The files that other runs have a place for. */
  contested(): Set<string> {
    const { others } = this.entry.read();
    return new Set(others.filter(hasRunner).flatMap(({ files = [] }) => files));
  }

  /** Takes the last place, or adds the files to the place that the run has. */
  join(files: string[]): void {
    const earlier = this.entry.read().own?.files ?? [];
    this.entry.write({ files: [...new Set([...earlier, ...files])] });
  }

  /** Gives whether it had to wait. */
  async awaitTurn(): Promise<boolean> {
    let shown: string | undefined;
    for (let rival = this.rivalInFront(); rival; rival = this.rivalInFront()) {
      if (rival.root !== shown) {
        this.work.activity(`waiting for ${rival.task} to resolve ${firstFew(rival.files ?? [])}`);
      }
      shown = rival.root;
      await sleep(CONFLICT_POLL_MS, undefined, { signal: this.work.signal });
    }
    return shown !== undefined;
  }

  leave(): void {
    if (this.entry.read().own) this.entry.remove();
  }

  private rivalInFront(): QueuedLanding | undefined {
    const { own, front } = this.entry.read();
    const files = new Set(own?.files);
    return front.find((entry) => entry.files?.some((file) => files.has(file)) && hasRunner(entry));
  }
}

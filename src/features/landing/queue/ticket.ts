import { setTimeout as sleep } from "node:timers/promises";
import { taskName } from "../../../desk/tasks/task.ts";
import { requireSite, requireTask, runLockFile } from "../../../engine/records/run.ts";
import type { Work } from "../../../engine/work.ts";
import { requireTip } from "../../../engine/workspaces/delivery.ts";
import { ConflictLine } from "./conflict-line.ts";
import type { Progress, QueuedLanding, Wait } from "./order.ts";
import { changeQueue, hasRunner, queueFile, readQueue } from "./queue-file.ts";

const POLL_MS = 25;
// A dead runner and a commit by hand leave no trace in the queue, and looking for them costs more.
const POLLS_BETWEEN_LOOKS = 20;

const WAITS: Record<Wait["until"], string> = {
  merged: "to be merged",
  checked: "to be checked",
  landed: "to land or drop out",
};

/** A run's place in the queue of its target. It lasts from job to job, until the run leaves or its runner does. */
export class Ticket {
  readonly conflicts: ConflictLine;
  private progress: Progress = {};

  private constructor(
    private readonly work: Work,
    private readonly target: string,
    private readonly file: string,
  ) {
    this.conflicts = new ConflictLine(work, target, file);
  }

  static async of(work: Work, target: string): Promise<Ticket> {
    return new Ticket(work, target, await queueFile(requireSite(work.run).repository, target));
  }

  get hasPlace(): boolean {
    return this.entriesInFront() !== undefined;
  }

  /** Tells those behind how far this landing is. A run without a place takes the last. */
  post(progress: Progress): void {
    const { desk, run } = this.work;
    const task = taskName(requireTask(run));
    const own: QueuedLanding = { root: run.id, task, runner: runLockFile(desk, run.id), ...progress };

    this.progress = progress;
    this.change((entries) => {
      const index = entries.findIndex((entry) => this.isOwn(entry));
      return index < 0 ? [...entries, own] : entries.with(index, own);
    });
  }

  leave(): void {
    this.stepOut();
    this.conflicts.leave();
  }

  /** Leaves the queue, but keeps its place among those that resolve conflicts. */
  stepOut(): void {
    this.change((entries) => entries.filter((entry) => !this.isOwn(entry)));
  }

  /** Asks `decide` until it no longer says to wait, and meanwhile shows for whom. */
  async awaitTurn<Turn extends { kind: "base" | "go" | "stale" }>(
    decide: (front: QueuedLanding[], tip: string) => Turn | Wait,
  ): Promise<Turn> {
    for (let shown = ""; ; ) {
      const { front, tip } = await this.look();
      const turn = decide(front, tip);
      if (turn.kind !== "wait") return turn;

      const place = `number ${front.length + 1} in the queue for ${this.target}`;
      const detail = `${place}, waiting for ${turn.for.task} ${WAITS[turn.until]}`;
      if (detail !== shown) this.work.activity(detail);
      shown = detail;
      await this.awaitChange(front, this.work.signal);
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
      await this.awaitChange(front, signal);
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

  private async awaitChange(front: QueuedLanding[], signal: AbortSignal): Promise<void> {
    const seen = JSON.stringify(front);
    for (let poll = 0; poll < POLLS_BETWEEN_LOOKS; poll++) {
      await sleep(POLL_MS, undefined, { signal });
      if (JSON.stringify(this.entriesInFront()) !== seen) return;
    }
  }

  private entriesInFront(): QueuedLanding[] | undefined {
    const entries = readQueue(this.file)?.entries ?? [];
    const index = entries.findIndex((entry) => this.isOwn(entry));
    return index < 0 ? undefined : entries.slice(0, index);
  }

  /** Every change also drops the entries of dead runners. */
  private change(change: (entries: QueuedLanding[]) => QueuedLanding[]): void {
    changeQueue(this.file, this.target, (entries) =>
      change(entries.filter((entry) => this.isOwn(entry) || hasRunner(entry))),
    );
  }

  private isOwn({ root }: QueuedLanding): boolean {
    return root === this.work.run.id;
  }
}

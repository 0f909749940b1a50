import { setTimeout as sleep } from "node:timers/promises";
import { firstFew } from "../../../base/wording.ts";
import { taskName } from "../../../desk/tasks/task.ts";
import { requireTask, runLockFile } from "../../../engine/records/run.ts";
import type { Work } from "../../../engine/work.ts";
import type { QueuedLanding } from "./order.ts";
import { changeQueue, hasRunner, readQueue } from "./queue-file.ts";

const POLL_MS = 100;

/**
 * Landings that conflict in the same files resolve one after the other, since each that lands would void what
 * the others had resolved. A place lasts until the run leaves the queue, or its runner ends. Runs wait here
 * outside the queue, so work on other files lands past them.
 */
export class ConflictLine {
  private readonly file: string;

  constructor(
    private readonly work: Work,
    private readonly target: string,
    queueFile: string,
  ) {
    this.file = `${queueFile}.conflicts`;
  }

  /** The files that other runs have a place for. */
  contested(): Set<string> {
    const others = this.entries().filter((entry) => !this.isOwn(entry) && hasRunner(entry));
    return new Set(others.flatMap(({ files = [] }) => files));
  }

  /** Takes the last place, or adds the files to the place that the run has. */
  join(files: string[]): void {
    const { desk, run } = this.work;
    changeQueue(this.file, this.target, (stored) => {
      const entries = stored.filter((entry) => this.isOwn(entry) || hasRunner(entry));
      const index = entries.findIndex((entry) => this.isOwn(entry));
      const own = {
        root: run.id,
        task: taskName(requireTask(run)),
        runner: runLockFile(desk, run.id),
        files: [...new Set([...(entries[index]?.files ?? []), ...files])],
      };
      return index < 0 ? [...entries, own] : entries.with(index, own);
    });
  }

  /** Gives whether it had to wait. */
  async awaitTurn(): Promise<boolean> {
    let shown: string | undefined;
    for (let rival = this.rivalInFront(); rival; rival = this.rivalInFront()) {
      if (rival.root !== shown) {
        this.work.activity(`waiting for ${rival.task} to resolve ${firstFew(rival.files ?? [])}`);
      }
      shown = rival.root;
      await sleep(POLL_MS, undefined, { signal: this.work.signal });
    }
    return shown !== undefined;
  }

  leave(): void {
    if (!this.entries().some((entry) => this.isOwn(entry))) return;
    changeQueue(this.file, this.target, (entries) =>
      entries.filter((entry) => !this.isOwn(entry) && hasRunner(entry)),
    );
  }

  private rivalInFront(): QueuedLanding | undefined {
    const entries = this.entries();
    const index = entries.findIndex((entry) => this.isOwn(entry));
    const own = new Set(entries[index]?.files);
    return entries
      .slice(0, Math.max(index, 0))
      .find((entry) => entry.files?.some((file) => own.has(file)) && hasRunner(entry));
  }

  private entries(): QueuedLanding[] {
    return readQueue(this.file)?.entries ?? [];
  }

  private isOwn({ root }: QueuedLanding): boolean {
    return root === this.work.run.id;
  }
}

import { closeSync, fstatSync, openSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import { readMasked, withoutPadding } from "../../base/secrets/files.ts";
import type { JobRow } from "../../engine/records/job.ts";
import { commandOf } from "../../engine/records/job-schema.ts";
import { processFolders } from "../../engine/runs/control.ts";
import { outputFile, processState, type Stream } from "../../process/state.ts";
import type { Store } from "../../store/store.ts";

export const POLL_MS = 100;
const CHUNK_BYTES = 64 * 1024;

/** The output of one process. */
interface Log {
  job: string;
  /** `attempt 2 (codex)`, `setup`. */
  step: string;
  folder: string;
  startedAt: number;
}

export interface LogExcerpt extends Pick<Log, "job" | "step"> {
  stream: Stream;
  /** Whether this opens its step's output. */
  first: boolean;
  text: string;
}

/** In the order that the processes started. */
export function logsOf(desk: Store, jobs: JobRow[]): Log[] {
  const logs = jobs.flatMap((job) =>
    processFolders(desk, job.id)
      .filter((folder) => processState(folder) !== "unstarted")
      .map((folder) => {
        const startedAt = statSync(join(folder, "id")).mtimeMs;
        return { job: job.id, step: stepName(job, basename(folder)), folder, startedAt };
      }),
  );
  return logs.sort((a, b) => a.startedAt - b.startedAt);
}

function stepName(job: JobRow, folderName: string): string {
  if (!/^\d+$/.test(folderName)) return folderName.replace(/-[0-9a-f]+$/, "");

  const program = job.attempts[Number(folderName) - 1]?.agent ?? commandOf(job);
  return program ? `attempt ${folderName} (${program})` : `attempt ${folderName}`;
}

export async function* readLog(log: Log, { follow }: { follow: boolean }): AsyncIterable<LogExcerpt> {
  const { job, step, folder } = log;
  const tails = [new Tail(folder, "stdout"), new Tail(folder, "stderr")];
  let first = true;

  try {
    for (;;) {
      const growing = follow && processState(folder) === "alive";
      for (const tail of tails) {
        for (const text of tail.unread({ growing })) {
          yield { job, step, stream: tail.stream, first, text };
          first = false;
        }
      }
      if (!growing) return;
      await sleep(POLL_MS);
    }
  } finally {
    for (const tail of tails) tail.close();
  }
}

/** Keeps its file open, because the runner replaces an oversized log with a shortened one. */
class Tail {
  private readonly fd: number;
  private readonly decoder = new StringDecoder();
  private position = 0;
  private midLine = false;

  constructor(
    folder: string,
    readonly stream: Stream,
  ) {
    this.fd = openSync(outputFile(folder, stream), "r");
  }

  /** Whole lines where they fit, so that two streams do not mix within one. The last line is always ended. */
  *unread({ growing }: { growing: boolean }): Iterable<string> {
    const { size } = fstatSync(this.fd);
    // On Linux, `echo >/dev/stdout` empties the file.
    if (size < this.position) this.position = 0;

    while (this.position < size) {
      const chunk = readMasked(this.fd, this.position, CHUNK_BYTES);
      const wholeLines = chunk.lastIndexOf("\n") + 1;
      const awaitsRest = growing && chunk.length < CHUNK_BYTES;
      const length = wholeLines || (awaitsRest ? 0 : chunk.length);
      if (length === 0) break;

      this.position += length;
      this.midLine = wholeLines === 0;
      yield withoutPadding(this.decoder.write(chunk.subarray(0, length)));
    }
    if (!growing && this.midLine) yield `${this.decoder.end()}\n`;
  }

  close(): void {
    closeSync(this.fd);
  }
}

import { closeSync, fstatSync, openSync } from "node:fs";
import { basename, join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import type { AgentEvent } from "../../agents/adapter.ts";
import { EventReader } from "../../agents/event-reader.ts";
import { readMasked, settledSize, withoutPadding } from "../../base/secrets/files.ts";
import { attemptReader } from "../../engine/agent-jobs/attempt-events.ts";
import type { JobRow } from "../../engine/records/job.ts";
import { commandOf } from "../../engine/records/job-schema.ts";
import { processFolders } from "../../engine/runs/control.ts";
import { outputFile, processState, rememberProcessSecrets, type Stream } from "../../process/state.ts";
import { tryStat } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";

export const POLL_MS = 100;
const CHUNK_BYTES = 64 * 1024;
/** Where a progress bar cannot be redrawn, each state that is shown takes a line. */
const UNFINISHED_EVERY_MS = 500;

/** The output of one process. */
interface Log {
  job: string;
  /** `attempt 2 (codex)`, `setup`. */
  step: string;
  folder: string;
  startedAt: number;
  /** A new reader for one of its streams. */
  reader(stream: Stream): EventReader;
}

export interface LogExcerpt extends Pick<Log, "job" | "step"> {
  stream: Stream;
  /** Whether this opens its step's output. */
  first: boolean;
  /** As it was printed, less its secrets. */
  text: string;
  /** What has become known with it. Absent from a raw log. */
  events?: AgentEvent[];
}

/** In the order that the processes started. */
export function logsOf(desk: Store, jobs: JobRow[], env: NodeJS.ProcessEnv): Log[] {
  const logs = jobs.flatMap((job) =>
    processFolders(desk, job.id)
      .filter((folder) => processState(folder) !== "unstarted")
      .map((folder) => {
        const startedAt = tryStat(join(folder, "id"))?.mtimeMs ?? 0;
        const name = basename(folder);
        const reader = (stream: Stream): EventReader =>
          stream === "stdout" ? attemptReader(desk, job, Number(name), env) : new EventReader();
        return { job: job.id, step: stepName(job, name), folder, startedAt, reader };
      }),
  );
  return logs.sort((a, b) => a.startedAt - b.startedAt);
}

function stepName(job: JobRow, folderName: string): string {
  if (!/^\d+$/.test(folderName)) return folderName.replace(/-[0-9a-f]+$/, "");

  const program = job.attempts[Number(folderName) - 1]?.agent ?? commandOf(job);
  return program ? `attempt ${folderName} (${program})` : `attempt ${folderName}`;
}

export async function* readLog(
  log: Log,
  { follow, raw, signal }: { follow: boolean; raw: boolean; signal?: AbortSignal },
): AsyncIterable<LogExcerpt> {
  const { job, step, folder } = log;
  const tails = [new Tail(folder, "stdout"), new Tail(folder, "stderr")];
  const events = raw
    ? undefined
    : new MergedEvents({ stdout: log.reader("stdout"), stderr: log.reader("stderr") });
  let first = true;

  function* excerpt(stream: Stream, text: string, told: AgentEvent[] | undefined): Iterable<LogExcerpt> {
    if (text === "" && !told?.length) return;
    yield { job, step, stream, first, text, events: told };
    first = false;
  }

  try {
    for (;;) {
      const growing = follow && processState(folder) === "alive";
      for (const tail of tails) {
        const { stream } = tail;
        for (const text of tail.unread({ growing })) yield* excerpt(stream, text, events?.read(stream, text));
        yield* excerpt(stream, "", growing ? events?.peek(stream, tail.unfinished) : events?.end(stream));
      }
      if (!growing) return;
      await sleep(POLL_MS, undefined, { signal });
    }
  } finally {
    for (const tail of tails) tail.close();
  }
}

/** The events of a process's two streams, such that no two of them share a line. */
class MergedEvents {
  /** The stream and the kind of the event that left a line unfinished. */
  private open: string | undefined;
  private readonly peekedAt = { stdout: 0, stderr: 0 };

  constructor(private readonly readers: Record<Stream, EventReader>) {}

  read(stream: Stream, text: string): AgentEvent[] {
    return this.apart(stream, this.readers[stream].read(text));
  }

  peek(stream: Stream, unfinished: string): AgentEvent[] {
    if (Date.now() - this.peekedAt[stream] < UNFINISHED_EVERY_MS) return [];
    this.peekedAt[stream] = Date.now();
    return this.apart(stream, this.readers[stream].readUnfinished(unfinished));
  }

  end(stream: Stream): AgentEvent[] {
    const events = this.apart(stream, this.readers[stream].end());
    if (!this.open?.startsWith(stream)) return events;
    this.open = undefined;
    return [...events, { kind: "text", text: "\n" }];
  }

  private apart(stream: Stream, events: AgentEvent[]): AgentEvent[] {
    return events.flatMap((event): AgentEvent[] => {
      const source = `${stream} ${event.kind}`;
      const interrupts = this.open !== undefined && this.open !== source;
      const runsOn = (event.kind === "text" || event.kind === "words") && !event.text.endsWith("\n");
      this.open = runsOn ? source : undefined;
      return interrupts ? [{ kind: "text", text: "\n" }, event] : [event];
    });
  }
}

/** Keeps its file open, because the runner replaces an oversized log with a shortened one. */
class Tail {
  private readonly fd: number;
  private readonly decoder = new StringDecoder();
  private position = 0;
  private midLine = false;
  /** The start of a line that `unread` holds back. It is read anew each time, as a secret may yet become whole. */
  unfinished = "";

  constructor(
    folder: string,
    readonly stream: Stream,
  ) {
    rememberProcessSecrets(folder);
    this.fd = openSync(outputFile(folder, stream), "r");
  }

  /** Whole lines where they fit, so that two streams do not mix within one. The last line is always ended. */
  *unread({ growing }: { growing: boolean }): Iterable<string> {
    const { size } = fstatSync(this.fd);
    // On Linux, `echo >/dev/stdout` empties the file.
    if (size < this.position) this.position = 0;

    this.unfinished = "";
    const end = growing ? settledSize(this.fd, size) : size;
    while (this.position < end) {
      const chunk = readMasked(this.fd, this.position, Math.min(CHUNK_BYTES, end - this.position));
      const wholeLines = chunk.lastIndexOf("\n") + 1;
      const awaitsRest = growing && chunk.length < CHUNK_BYTES;
      const length = wholeLines || (awaitsRest ? 0 : chunk.length);
      if (length === 0) {
        this.unfinished = withoutPadding(new StringDecoder().write(chunk));
        break;
      }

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

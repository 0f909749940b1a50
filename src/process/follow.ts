import type { ChildProcess } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { collectGarbageAfter } from "../base/garbage.ts";
import { Alarm } from "../base/time.ts";
import { removeTree } from "../store/files.ts";
import { seatbeltTemporaryFolder } from "./sandbox/command.ts";
import { ownWrapper } from "./start.ts";
import {
  type Ending,
  outputSize,
  processState,
  type Reason,
  readOutput,
  recordEnding,
  recordedEnding,
  rememberProcessSecrets,
} from "./state.ts";
import { asFollower, type Sightings, sweep } from "./sweep.ts";

export type { Ending };

export interface FollowOptions extends StallOptions {
  signal: AbortSignal;
  /** Gets every line of stdout from the start, whenever the following begins. */
  onLine?(line: string): void;
  /** Gets the start of a line that is too long for `onLine`. */
  onOverlong?(start: string): void;
  /** Each line is a JSON object, so one that is whole need not wait for its newline. */
  printsEvents?: boolean;
  /** Called after each batch of lines while the program lives. */
  onProgress?(): void;
  /** Asked whenever all output so far is read. If so, the program is ended as `stopped`. */
  mustStop?(): boolean;
}

const POLL_MS = 40;
/** For a program that has long been quiet. The exit of one that this process started is heard at once anyway. */
const QUIET_POLL_MS = 160;
const QUIET_AFTER_MS = 1000;
const FLOOD_BYTES = 1024 ** 3;
export const FLOODED = "was stopped for printing more than 1 GB";

/** Sees a started process to its end, whoever started it, and leaves nothing of it running. */
export async function followProcess(folder: string, options: FollowOptions): Promise<Ending> {
  rememberProcessSecrets(folder);
  if (processState(folder) === "unstarted") throw new Error(`No process was started in ${folder}.`);

  const lines = options.onLine && lineReader(folder, options.onLine, options.onOverlong);
  const { startedAt, forksBefore } = ownWrapper(folder) ?? {};
  const sightings: Sightings = { startedAt, forksBefore };
  const ending = await asFollower(folder, async () => {
    const ending = await awaitEnding(folder, options, lines, sightings);
    await sweep(folder, sightings);
    return ending;
  });

  if (process.platform === "darwin") await removeTree(seatbeltTemporaryFolder(folder));

  // A program that writes to a pipe may exit 0 though the disk had no room for its output.
  if (ending.how === "exited" && existsSync(join(folder, "spilt"))) return { how: "died" };

  // The rest of a flood would take minutes to read, and nobody has a use for it.
  if (ending.how === "flooded") return ending;

  while (lines?.readMore()) await nextTurn();
  lines?.flush();
  return ending;
}

async function awaitEnding(
  folder: string,
  options: FollowOptions,
  lines: LineReader | undefined,
  sightings: Sightings,
): Promise<Ending> {
  const detectStall = stallDetector(options);
  let readAt = performance.now();
  const endAs = (how: Reason): Ending => recordEnding(folder, { how });

  for (;;) {
    const alive = processState(folder) === "alive";
    const child = ownWrapper(folder)?.child;
    if (alive || child) sightings.aliveAt = performance.now();

    const recorded = recordedEnding(folder);
    if (recorded) return recorded;
    if (!alive) return endAs("died");
    if (options.signal.aborted) return endAs("interrupted");

    const outputBytes = outputSize(folder, "stdout") + outputSize(folder, "stderr");
    if (outputBytes > FLOOD_BYTES) return endAs("flooded");

    const readSome = lines?.readMore();
    if (readSome) options.onProgress?.();
    else if (options.printsEvents) lines?.flushEvent();

    // A program that hangs may still log to stderr.
    const reason = detectStall(outputSize(folder, "stdout"));
    // Output not yet read may show that the program is busy after all.
    if (reason === "lingered" || (reason && !readSome)) return endAs(reason);
    if (!readSome && options.mustStop?.()) return endAs("stopped");

    if (readSome) readAt = performance.now();
    const isQuiet = performance.now() - readAt > QUIET_AFTER_MS;
    await (readSome ? nextTurn() : nextLook(child, isQuiet ? QUIET_POLL_MS : POLL_MS));
  }
}

async function nextLook(child: ChildProcess | undefined, milliseconds: number): Promise<void> {
  const alarm = new Alarm();
  const ring = (): void => alarm.ring();
  child?.once("exit", ring);
  await alarm.pause(milliseconds);
  child?.off("exit", ring);
}

/** Ends whatever is left of a process, whoever started it. One that had already ended keeps its ending. */
export async function endProcess(folder: string): Promise<void> {
  if (processState(folder) === "unstarted") return;
  await followProcess(folder, { signal: AbortSignal.abort() });
}

interface StallOptions {
  /** Whether the program has said its last word, and so ought to exit. */
  isFinished?(): boolean;
  /** Whether the program has a reason to be silent, such as a running tool. */
  isBusy?(): boolean;
  idleMs?: number;
  /** Called about once a second while the program is silent and not busy. */
  onSilence?(ms: number): void;
}

const LINGER_MS = 2000;
const SILENCE_REPORT_MS = 1000;
// A longer gap between two looks means that the machine slept or this process was stopped.
const LONGEST_STEP_MS = 250;

/** Makes a judge that is asked at every look whether a living program has lingered or stalled. */
export function stallDetector(options: StallOptions): (outputBytes: number) => Reason | undefined {
  let lookedAt = performance.now();
  let lastBytes = 0;
  let silentMs = 0;
  let lingeredMs = 0;

  return (outputBytes) => {
    const now = performance.now();
    const step = Math.min(now - lookedAt, LONGEST_STEP_MS);
    const active = outputBytes !== lastBytes || options.isBusy?.();
    lookedAt = now;
    lastBytes = outputBytes;

    if (options.isFinished?.()) {
      lingeredMs += step;
      return lingeredMs >= LINGER_MS ? "lingered" : undefined;
    }
    lingeredMs = 0;

    const reportsBefore = Math.floor(silentMs / SILENCE_REPORT_MS);
    silentMs = active ? 0 : silentMs + step;
    if (Math.floor(silentMs / SILENCE_REPORT_MS) > reportsBefore) options.onSilence?.(Math.round(silentMs));
    return options.idleMs !== undefined && silentMs > options.idleMs ? "stalled" : undefined;
  };
}

const NEWLINE = 0x0a;
const CHUNK_BYTES = 256 * 1024;
const LONGEST_LINE_BYTES = 16 * 1024 * 1024;

interface LineReader {
  /** Reads one chunk of stdout and passes on its whole lines. False when there was nothing new. */
  readMore(): boolean;
  /** Passes on a last line that has no newline. */
  flush(): void;
  /** Does so only if that line is a whole JSON object, to which nothing can be added. */
  flushEvent(): void;
}

export function lineReader(
  folder: string,
  onLine: (line: string) => void,
  onOverlong?: (start: string) => void,
): LineReader {
  let position = 0;
  /** Holds the line whose end has not come, and is used again for the next. */
  let held = Buffer.alloc(0);
  let lineBytes = 0;
  let triedAt = 0;

  function add(piece: Buffer): void {
    const start = lineBytes;
    lineBytes += piece.length;
    if (lineBytes > LONGEST_LINE_BYTES) {
      if (start <= LONGEST_LINE_BYTES) onOverlong?.(held.toString("utf8", 0, CHUNK_BYTES));
      return;
    }
    if (lineBytes > held.length) {
      // Only the part that is written to takes up memory.
      const larger = Buffer.allocUnsafe(lineBytes > CHUNK_BYTES ? LONGEST_LINE_BYTES : CHUNK_BYTES);
      held.copy(larger, 0, 0, start);
      held = larger;
    }
    piece.copy(held, start);
  }

  function endLine(): void {
    if (lineBytes <= LONGEST_LINE_BYTES) onLine(held.toString("utf8", 0, lineBytes));
    lineBytes = 0;
  }

  function flush(): void {
    if (lineBytes > 0) endLine();
  }

  function flushEvent(): void {
    if (triedAt === position || lineBytes > LONGEST_LINE_BYTES) return;
    triedAt = position;
    if (isJsonObject(held.subarray(0, lineBytes))) endLine();
  }

  function readMore(): boolean {
    const size = outputSize(folder, "stdout");
    if (size < position) {
      // On Linux, `echo >/dev/stdout` empties the file.
      flush();
      position = 0;
    }
    if (size === position) return false;

    const chunk = readOutput(folder, "stdout", position, Math.min(size - position, CHUNK_BYTES));
    position += chunk.length;
    collectGarbageAfter(2 * chunk.length);

    const [first, last] = [chunk.indexOf(NEWLINE), chunk.lastIndexOf(NEWLINE)];
    if (first !== -1) {
      add(chunk.subarray(0, first));
      endLine();
    }
    // Decoded together, since a buffer for each of millions of short lines is slow.
    if (last > first) for (const line of chunk.toString("utf8", first + 1, last).split("\n")) onLine(line);
    add(chunk.subarray(last + 1));
    return true;
  }

  return { readMore, flush, flushEvent };
}

function isJsonObject(line: Buffer): boolean {
  // A long line is looked at again and again while it grows, and is seldom worth decoding.
  if (!line.subarray(-64).toString().trimEnd().endsWith("}")) return false;
  try {
    JSON.parse(line.toString());
    return true;
  } catch {
    return false;
  }
}

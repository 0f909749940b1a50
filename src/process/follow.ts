import type { ChildProcess } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Alarm } from "../base/time.ts";
import { removeTree } from "../store/files.ts";
import { type LineReader, lineReader } from "./lines.ts";
import { seatbeltTemporaryFolder } from "./sandbox/seatbelt.ts";
import { ownWrapper } from "./start.ts";
import { type Ending, outputSize, processState, type Reason, recordEnding, recordedEnding } from "./state.ts";
import { asFollower, type Sightings, sweep } from "./sweep.ts";
import { stallDetector, type StallOptions } from "./vigil.ts";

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
}

const POLL_MS = 40;
const FLOOD_BYTES = 1024 ** 3;
export const FLOODED = "was stopped for printing more than 1 GB";

/** Sees a started process to its end, whoever started it, and leaves nothing of it running. */
export async function followProcess(folder: string, options: FollowOptions): Promise<Ending> {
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

    await (readSome ? nextTurn() : nextLook(child));
  }
}

async function nextLook(child: ChildProcess | undefined): Promise<void> {
  const alarm = new Alarm();
  const ring = (): void => alarm.ring();
  child?.once("exit", ring);
  await alarm.pause(POLL_MS);
  child?.off("exit", ring);
}

/** Ends whatever is left of a process, whoever started it. One that had already ended keeps its ending. */
export async function endProcess(folder: string): Promise<void> {
  if (processState(folder) === "unstarted") return;
  await followProcess(folder, { signal: AbortSignal.abort() });
}

import { appendFileSync, closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { readMasked, settledSize, withoutPadding } from "../base/secrets/files.ts";
import { rememberFingerprints } from "../base/secrets/mask.ts";
import { readIfThere, tryRead } from "../store/files.ts";
import { isLocked } from "../store/lock.ts";

export type Stream = "stdout" | "stderr";
export type ProcessState = "unstarted" | "alive" | "finished" | "died";

const REASONS = ["timeout", "stalled", "lingered", "flooded", "died", "interrupted", "stopped"] as const;
export type Reason = (typeof REASONS)[number];
export type Ending = { how: "exited"; status: number } | { how: Reason };

export const MARKER_PREFIX = "DESKMOOT_PROCESS_";

export function processState(folder: string): ProcessState {
  if (!existsSync(join(folder, "id"))) return "unstarted";

  // The lock comes first: a wrapper writes its status before it lets go, so no exit falls between the looks.
  const held = isLocked(join(folder, "lock"));
  const endings = endingsOnFile(folder);
  if (endings.some((ending) => ending.how === "exited")) return "finished";
  if (held) return "alive";

  // A program that had to be killed took its wrapper with it, and left only the reason.
  return endings[0] && endings[0].how !== "died" ? "finished" : "died";
}

/** The wrapper and any follower each append a line to one file, and the first line stands for ever. */
export function recordedEnding(folder: string): Ending | undefined {
  return endingsOnFile(folder)[0];
}

/** Gives the ending that stands, which is another's if that came first. */
export function recordEnding(folder: string, ending: Ending): Ending {
  appendFileSync(join(folder, "ending"), `${ending.how === "exited" ? ending.status : ending.how}\n`);
  return recordedEnding(folder) ?? ending;
}

function endingsOnFile(folder: string): Ending[] {
  const wholeLines = readProcessFile(folder, "ending").split("\n").slice(0, -1);
  return wholeLines.flatMap((line): Ending[] => {
    if (/^\d+$/.test(line)) return [{ how: "exited", status: Number(line) }];
    return REASONS.filter((reason) => reason === line).map((how) => ({ how }));
  });
}

export function readProcessFile(folder: string, name: "id" | "pid" | "ending" | "follower"): string {
  return readIfThere(join(folder, name)) ?? "";
}

/** The name of the environment variable, set to 1, that every descendant inherits. */
export function processMarker(folder: string): string {
  // With the inode in it, a copy of a Desk cannot end the original's processes.
  return `${MARKER_PREFIX}${readProcessFile(folder, "id")}_${statSync(folder, { bigint: true }).ino}`;
}

export function outputFile(folder: string, stream: Stream): string {
  return join(folder, stream);
}

export function outputSize(folder: string, stream: Stream): number {
  return statSync(outputFile(folder, stream), { throwIfNoEntry: false })?.size ?? 0;
}

/** Of the secret variables that a process was given. It stays until the logs are masked. */
export const FINGERPRINTS_FILE = "fingerprints.json";

let lastFingerprints: string | undefined;

/** Whoever reads the output may have been started from a shell that lacks the process's variables. */
export function rememberProcessSecrets(folder: string): void {
  const text = tryRead(join(folder, FINGERPRINTS_FILE));
  if (!text || text === lastFingerprints) return;
  rememberFingerprints(JSON.parse(text));
  lastFingerprints = text;
}

/** The part of a stream that can be shown while it grows. */
export function settledOutputSize(folder: string, stream: Stream, size: number): number {
  rememberProcessSecrets(folder);
  const fd = openSync(outputFile(folder, stream), "r");
  try {
    return settledSize(fd, size);
  } finally {
    closeSync(fd);
  }
}

/** At most the last `bytes` bytes of a stream, without secrets. */
export function outputTail(folder: string, stream: Stream, bytes: number): string {
  const size = outputSize(folder, stream);
  const length = Math.min(size, bytes);
  return length === 0
    ? ""
    : withoutPadding(readMaskedOutput(folder, stream, size - length, length).toString());
}

export function readMaskedOutput(folder: string, name: string, position: number, length: number): Buffer {
  rememberProcessSecrets(folder);
  const fd = openSync(join(folder, name), "r");
  try {
    return readMasked(fd, position, length);
  } finally {
    closeSync(fd);
  }
}

export function readOutput(folder: string, name: string, position: number, length: number): Buffer {
  const fd = openSync(join(folder, name), "r");
  try {
    const buffer = Buffer.allocUnsafe(length);
    return buffer.subarray(0, readSync(fd, buffer, 0, length, position));
  } finally {
    closeSync(fd);
  }
}

import { chmodSync, lstatSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { unlessSystemError } from "../base/refusal.ts";
import { maskFile } from "../base/secrets/files.ts";
import { namesIn, tryStat } from "../store/files.ts";
import { newMode } from "../store/write.ts";
import { FINGERPRINTS_FILE, processState, readMaskedOutput, rememberProcessSecrets } from "./state.ts";

/** The limit for a finished log, and for an answer that no other job is given. */
export const LARGEST_LOG_BYTES = 1024 * 1024;

/**
 * Cuts the middle out of each file over its limit in bytes, and masks the logs. `limits` adds to those of the logs.
 * Does nothing while the process lives.
 */
export function trimOutput(folder: string, limits: Record<string, number> = {}): void {
  for (const [name, largest] of Object.entries({
    stdout: LARGEST_LOG_BYTES,
    stderr: LARGEST_LOG_BYTES,
    ...limits,
  })) {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    if (stats && stats.size > largest && processState(folder) !== "alive")
      trimFile(folder, name, stats, largest);
  }
  maskOutput(folder);
}

/** Takes the secrets out of the logs of a process that is over, and closes its files as its folder is closed. */
export function maskOutput(folder: string): void {
  if (processState(folder) === "alive") return;

  rememberProcessSecrets(folder);
  for (const name of namesIn(folder)) {
    const file = join(folder, name);
    const stats = tryStat(file, lstatSync);
    if (!stats?.isFile() || name === FINGERPRINTS_FILE) continue;

    const mode = stats.mode & newMode(file, "folder");
    if (mode !== (stats.mode & 0o777)) unlessSystemError(() => chmodSync(file, mode));
    if (stats.size > 0 && (name === "stdout" || name === "stderr")) maskFile(file);
  }
  rmSync(join(folder, FINGERPRINTS_FILE), { force: true });
}

function trimFile(
  folder: string,
  name: string,
  { size, mode }: { size: number; mode: number },
  largest: number,
): void {
  const start = readMaskedOutput(folder, name, 0, largest / 8);
  const end = readMaskedOutput(folder, name, size - largest / 2, largest / 2);

  // Whole lines where there are any, so that a stream of events can still be read.
  const head = start.subarray(0, start.lastIndexOf("\n") + 1 || start.length);
  const tail = end.subarray(end.subarray(0, -1).indexOf("\n") + 1);
  const cut = (size - head.length - tail.length).toLocaleString("en-US");
  const notice = `${start.includes("\n") ? "" : "\n"}[deskmoot cut ${cut} bytes of output here]\n`;

  const file = join(folder, name);
  const draft = `${file}.${process.pid}.tmp`;
  writeFileSync(draft, Buffer.concat([head, Buffer.from(notice), tail]), { flush: true, mode });
  renameSync(draft, file);
}

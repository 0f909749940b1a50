import { lstatSync, mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { randomHex } from "../base/names.ts";
import { unlessSystemError } from "../base/refusal.ts";
import { namesIn, tryStat } from "./files.ts";

// A kill leaves these behind, so each bears the id of its process, by which `gc` knows that it may go.

const SCRATCH_NAME = /^deskmoot-scratch-(\d+)-[0-9a-f]{32}$/;

/** A new name in the system's temporary folder. */
export function scratchPath(): string {
  return join(tmpdir(), `deskmoot-scratch-${process.pid}-${randomHex(32)}`);
}

export function makeScratchFolder(): string {
  const folder = scratchPath();
  mkdirSync(folder, { mode: 0o700 });
  return folder;
}

/** All of this user's. */
export function listScratch(): { path: string; pid: number }[] {
  return (unlessSystemError(() => namesIn(tmpdir())) ?? []).flatMap((name) => {
    const [path, pid] = [join(tmpdir(), name), SCRATCH_NAME.exec(name)?.[1]];
    return pid && tryStat(path, lstatSync)?.uid === process.geteuid?.() ? { path, pid: Number(pid) } : [];
  });
}

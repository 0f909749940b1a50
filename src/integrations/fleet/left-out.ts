import { lstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isWithin } from "../../base/paths.ts";
import { unlessSystemError } from "../../base/refusal.ts";
import type { LeftOut } from "../../engine/records/result.ts";
import type { Work } from "../../engine/work.ts";
import { leftOutNotice } from "../../engine/workspaces/left-out.ts";
import { tryStat } from "../../store/files.ts";
import type { Receipt } from "./payload.ts";

const MOST_BYTES = 2 * 1024 * 1024;

/** A worker's copies of left-out files, as a receipt carries them. */
export function packLeftOut({ paths, copy }: LeftOut): Receipt["left_out"] {
  let room = MOST_BYTES;
  return paths.map((path) => {
    const stats = tryStat(join(copy, path), lstatSync);
    if (!stats?.isFile() || stats.size > room) return { path };
    room -= stats.size;
    return { path, content: readFileSync(join(copy, path), "base64") };
  });
}

/** Where this machine keeps them. */
export function leftOutOf({ desk }: Work, payload: string, { left_out }: Receipt): LeftOut | undefined {
  return left_out && { paths: left_out.map(({ path }) => path), copy: desk.local("left-out", payload) };
}

export function unpackLeftOut(work: Work, payload: string, receipt: Receipt): void {
  const here = leftOutOf(work, payload, receipt);
  if (!here) return;

  const uncopied: string[] = [];
  for (const { path, content } of receipt.left_out ?? []) {
    const file = join(here.copy, path);
    const isCopied = content !== undefined && isWithin(here.copy, dirname(file)) && write(file, content);
    if (!isCopied) uncopied.push(path);
  }
  work.notice(leftOutNotice(here, uncopied));
}

function write(file: string, content: string): boolean | undefined {
  return unlessSystemError(() => {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, "base64");
    return true;
  });
}

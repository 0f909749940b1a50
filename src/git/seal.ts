import { lstatSync, readFileSync, readlinkSync, statfsSync } from "node:fs";
import { isWithin } from "../base/paths.ts";
import { unlessSystemError } from "../base/refusal.ts";
import { namesIn, tryStat } from "../store/files.ts";

// A used checkout is judged by the `ctime` of its files. These tell whether that can be trusted.

/** By their numbers in statfs(2): ext4, XFS, Btrfs, ZFS, F2FS, bcachefs and overlayfs. */
const STAMPING = [0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0xca451a4e, 0x794c7630];

/** A tmpfs does not note a write through mapped memory, and a shared drive may have no `ctime` of its own. */
export function stampsEveryChange(folder: string): boolean {
  return process.platform !== "linux" || STAMPING.includes(statfsSync(folder).type);
}

/** How far the time of day is ahead of a clock that nobody can set. */
export function clockLead(): number {
  return Date.now() - Number(process.hrtime.bigint() / 1_000_000n);
}

const CLOCK_SLACK_MS = 100;

/** After a step back, a new edit may bear an old time. */
export function isClockSteady(earlierLead: number): boolean {
  return clockLead() > earlierLead - CLOCK_SLACK_MS;
}

/**
 * Whether a process that began after `since` has something in the folder open or mapped, by which it could write
 * there under any later name. Only Linux tells this cheaply.
 */
export function isHeldOpen(folder: string, since: number): boolean {
  if (process.platform !== "linux") return false;
  return namesIn("/proc").some((pid) => {
    const own = `/proc/${pid}`;
    // This folder is never older than its process.
    if (!/^\d+$/.test(pid) || (tryStat(own, lstatSync)?.ctimeMs ?? 0) < since) return false;

    const targets = (unlessSystemError(() => namesIn(`${own}/fd`)) ?? []).map(
      (fd) => unlessSystemError(() => readlinkSync(`${own}/fd/${fd}`)) ?? "",
    );
    return (
      targets.some((target) => target.startsWith("/") && isWithin(folder, target)) ||
      unlessSystemError(() => readFileSync(`${own}/maps`, "utf8"))?.includes(` ${folder}/`)
    );
  });
}

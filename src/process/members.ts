import { fstatSync, lstatSync, readdirSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { unlessSystemError } from "../base/refusal.ts";
import { tryStat } from "../store/files.ts";
import { isLocked } from "../store/lock.ts";

// A job's processes inherit one open file, which holds their marker. It finds them where their environment cannot
// be read, as macOS hides that of its own programs. They have it open for writing, and whoever only looks has not.

export const MEMBERS_FILE = "members";

/** Beyond those that scripts use, and those that Node.js keeps from its children. */
export const MEMBERS_FD = 197;

const MOST_MARKER_BYTES = 128;

/** The ids of the processes that have the folder's file. Its lock says at no cost whether any has. */
export function listMembers(folder: string): number[] {
  const file = join(folder, MEMBERS_FILE);
  if (!isLocked(file)) return [];
  return process.platform === "linux" ? membersFromProc(file) : membersFromLsof(file);
}

function membersFromProc(file: string): number[] {
  const { dev, ino } = statSync(file);
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => {
      const link = `/proc/${pid}/fd/${MEMBERS_FD}`;
      const isWritable = pid > 0 && ((tryStat(link, lstatSync)?.mode ?? 0) & 0o200) !== 0;
      const target = isWritable ? tryStat(link) : undefined;
      return target?.dev === dev && target.ino === ino;
    });
}

export function membersFromLsof(file: string): number[] {
  const args = ["-w", "-a", "-d", String(MEMBERS_FD), "-Fpa", "--", file];
  // Loaded late, since every command imports this file.
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  // It exits 1 when it finds none, so only a failure to start counts.
  const { stdout, error } = spawnSync("lsof", args, {
    encoding: "utf8",
    env: { PATH: "/usr/sbin:/usr/bin" },
  });
  if (error) throw error;
  return Array.from(stdout.matchAll(/^p(\d+)\n(?:f.*\n)?au$/gm), ([, pid]) => Number(pid));
}

/** What this process has in that file, if it has one. */
export function ownMembership(): string {
  const read = (): string => {
    if (!fstatSync(MEMBERS_FD).isFile()) return "";
    const buffer = Buffer.alloc(MOST_MARKER_BYTES);
    return buffer.toString("utf8", 0, readSync(MEMBERS_FD, buffer, 0, buffer.length, 0));
  };
  return unlessSystemError(read) ?? "";
}

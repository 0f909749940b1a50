import { fstatSync, lstatSync, readdirSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { unlessSystemError } from "../base/refusal.ts";
import { tryStat } from "../store/files.ts";
import { isLocked } from "../store/lock.ts";
import { MARKER_PREFIX } from "./state.ts";
import { lsof, psLines, readProc, readStat } from "./table.ts";

/** As a variable, or as the argument before a wrapper's seconds, which shows even where an environment does not. */
const MARKER = new RegExp(`\\b${MARKER_PREFIX}\\w+(?==1|[ \\0]\\d+\\.\\d{3})`, "g");

interface Relative {
  /** Its parent and the leader of its group, which an orphan still has. */
  above: number[];
  /** Its arguments and its environment. */
  startedWith: string;
}

/** The markers of the jobs' processes that an environment comes from. */
export function markersIn(env: NodeJS.ProcessEnv): string[] {
  return Object.keys(env).filter((name) => name.startsWith(MARKER_PREFIX));
}

/** The markers that this process and those above it were started with. An emptied environment does not hide them. */
export function ancestorsMarkers(): string[] {
  const read = process.platform === "linux" ? readFromProc : readerOfPs();
  const pids = new Set([process.pid]);
  const markers: string[] = [...(ownMembership().match(MARKER) ?? [])];

  // A set's iterator also visits what is added on the way.
  for (const pid of pids) {
    const { above, startedWith } = read(pid);
    markers.push(...(startedWith.match(MARKER) ?? []));
    for (const next of above) if (next > 0) pids.add(next);
  }
  return markers;
}

function readFromProc(pid: number): Relative {
  const field = readStat(pid);
  // Its parent, its group and its session.
  const above = field ? [4, 5, 6].map(field).map(Number) : [];
  const startedWith = ["cmdline", "environ"].map((name) => readProc(`${pid}/${name}`) ?? "").join("\0");
  return { above, startedWith };
}

function readerOfPs(): (pid: number) => Relative {
  const lines = listingOfPs();
  return (pid) => {
    const line = lines.find((each) => Number.parseInt(each, 10) === pid) ?? "";
    return { above: line.trim().split(/ +/, 3).slice(1).map(Number), startedWith: line };
  };
}

function listingOfPs(): string[] {
  try {
    return psLines("xeww", ["pid", "ppid", "pgid", "command"]);
  } catch {
    // Seatbelt does not let ps start, and there the Desk is read-only anyway.
    return [];
  }
}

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
  const stdout = lsof(["-a", "-d", String(MEMBERS_FD), "-Fpa", "--", file]);
  return Array.from(stdout.matchAll(/^p(\d+)\n(?:f.*\n)?au$/gm), ([, pid]) => Number(pid));
}

/** What this process has in that file, if it has one. */
function ownMembership(): string {
  const read = (): string => {
    if (!fstatSync(MEMBERS_FD).isFile()) return "";
    const buffer = Buffer.alloc(MOST_MARKER_BYTES);
    return buffer.toString("utf8", 0, readSync(MEMBERS_FD, buffer, 0, buffer.length, 0));
  };
  return unlessSystemError(read) ?? "";
}

import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { tryRead } from "../store/files.ts";

/** A living process. A zombie is not one. */
export interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
  /** With `pid`, tells this process from a later one of the same number. */
  birth: string;
  /** Undefined in the moment when it changes program and has no environment to read. */
  marked: boolean | undefined;
}

const MOST_LISTINGS = 4;
// Up to here, asking for each id is quicker than listing the machine's processes.
const MOST_PROBES = 200;

/**
 * The machine's processes, and whether each carries `marker`. Those older than `recentPid` may be left out;
 * it must be so recent that process ids cannot have gone full circle since.
 */
export function listProcesses(marker: string, recentPid?: number): ProcessRow[] {
  return process.platform === "linux" ? listFromProc(marker, recentPid) : listFromPs(marker);
}

function listFromProc(marker: string, recentPid = 0): ProcessRow[] {
  const rows: ProcessRow[] = [];
  const seen = new Set<number>();

  // Listed again until nothing is new, as a daemon may fork and exit between the listing and the reading.
  for (let listing = 0; listing < MOST_LISTINGS; listing++) {
    const unseen = pidsSince(recentPid).filter((pid) => !seen.has(pid));
    if (unseen.length === 0) break;

    for (const pid of unseen) {
      seen.add(pid);
      const row = existsSync(`/proc/${pid}`) && readRow(pid, marker);
      if (row) rows.push(row);
    }
  }
  return rows;
}

/** Ids that may be in use. They include those of all processes that started since `recentPid` did. */
function pidsSince(recentPid: number): number[] {
  const count = Number(readProc("sys/kernel/ns_last_pid")) - recentPid + 1;
  if (recentPid > 0 && count > 0 && count <= MOST_PROBES) {
    return Array.from({ length: count }, (_, index) => recentPid + index);
  }

  const listed = readdirSync("/proc").map(Number);
  const newestPid = Number(readProc("loadavg")?.split(" ")[4]);
  const lowestPid = newestPid >= recentPid ? recentPid : 0;
  return listed.filter((pid) => pid >= lowestPid);
}

/** How many processes and threads the machine has started since it booted. NaN where it does not say. */
export function forkCount(): number {
  return Number(/^processes (\d+)$/m.exec(readProc("stat") ?? "")?.[1]);
}

function readRow(pid: number, marker: string): ProcessRow | undefined {
  const environment = readProc(`${pid}/environ`);
  const stat = readProc(`${pid}/stat`);
  if (!stat) return undefined;

  // Numbered as in proc(5). The second field is a name that may hold spaces and brackets.
  const afterName = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const field = (number: number): string => afterName[number - 3] ?? "";
  if (field(3) === "Z" || field(3) === "X") return undefined;
  // A thread has an id too, but no signal for its parent.
  if (field(38) === "-1") return undefined;

  const hasMemory = field(23) !== "0";
  const hasCode = field(27) !== "0";
  let marked: boolean | undefined = environment?.includes(`${marker}=1`) ?? false;
  if (environment === "" && hasMemory) {
    marked = hasCode ? readProc(`${pid}/environ`)?.includes(`${marker}=1`) : undefined;
  }
  return { pid, parent: Number(field(4)), group: Number(field(5)), birth: field(22), marked };
}

function readProc(path: string): string | undefined {
  // The process may have gone, or be another user's.
  return tryRead(`/proc/${path}`);
}

export function listFromPs(marker: string): ProcessRow[] {
  const columns = ["pid", "ppid", "pgid", "stat", "lstart", "command"].flatMap((name) => ["-o", `${name}=`]);
  const listing = execFileSync("/bin/ps", ["axeww", ...columns], {
    encoding: "utf8",
    env: { LC_ALL: "C" },
    maxBuffer: Number.POSITIVE_INFINITY,
  });

  return listing.split("\n").flatMap((line) => {
    const [, pid, parent, group, state, birth] = /^ *(\d+) +(\d+) +(\d+) +(\S+) +(.{24})/.exec(line) ?? [];
    if (!birth || state?.startsWith("Z")) return [];
    const marked = line.includes(`${marker}=1`);
    return [{ pid: Number(pid), parent: Number(parent), group: Number(group), birth, marked }];
  });
}

import { existsSync, readdirSync, readlinkSync } from "node:fs";
import { systemCode, unlessSystemError } from "../base/refusal.ts";
import { tryRead } from "../store/files.ts";

/** A living process. A zombie is not one. */
export interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
  /** The group in the foreground of its terminal. */
  foreground: number;
  /** With `pid`, tells this process from a later one of the same number. */
  birth: string;
  /** Undefined in the moment when it changes program and has no environment to read. */
  marked: boolean | undefined;
  /** The words of its command line. Ask only where no marker was looked for. */
  words(): string[];
}

const MOST_LISTINGS = 4;
// Up to here, asking for each id is quicker than listing the machine's processes.
const MOST_PROBES = 200;

/**
 * The machine's processes, and whether each carries `marker`. Those older than `recentPid` may be left out;
 * it must be so recent that process ids cannot have gone full circle since.
 */
export function listProcesses(marker?: string, recentPid?: number): ProcessRow[] {
  return process.platform === "linux" ? listFromProc(marker, recentPid) : listFromPs(marker);
}

function listFromProc(marker: string | undefined, recentPid = 0): ProcessRow[] {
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

function readRow(pid: number, marker: string | undefined): ProcessRow | undefined {
  const environment = marker && readProc(`${pid}/environ`);
  const field = readStat(pid);
  if (!field || field(3) === "Z" || field(3) === "X") return undefined;
  // A thread has an id too, but no signal for its parent.
  if (field(38) === "-1") return undefined;

  const hasMemory = field(23) !== "0";
  const hasCode = field(27) !== "0";
  let marked: boolean | undefined = environment?.includes(`${marker}=1`) ?? false;
  if (environment === "" && hasMemory) {
    marked = hasCode ? readProc(`${pid}/environ`)?.includes(`${marker}=1`) : undefined;
  }
  return {
    pid,
    parent: Number(field(4)),
    group: Number(field(5)),
    foreground: Number(field(8)),
    birth: field(22),
    marked,
    words: () => readProc(`${pid}/cmdline`)?.match(/[^\s\0]+/g) ?? [],
  };
}

/** A process's fields on Linux, numbered as in proc(5). */
export function readStat(pid: number): ((field: number) => string) | undefined {
  const stat = readProc(`${pid}/stat`);
  if (!stat) return undefined;
  // The second field is a name that may hold spaces and brackets.
  const afterName = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return (field) => afterName[field - 3] ?? "";
}

export function readProc(path: string): string | undefined {
  // The process may have gone, or be another user's.
  return tryRead(`/proc/${path}`);
}

export function listFromPs(marker?: string): ProcessRow[] {
  const columns = ["pid", "ppid", "pgid", "tpgid", "stat", "lstart", "command"];
  return psLines(marker ? "axeww" : "axww", columns, "C").flatMap((line) => {
    const [, pid, parent, group, foreground, state, birth, command = ""] =
      /^ *(\d+) +(\d+) +(\d+) +(-?\d+) +(\S+) +(.{24})(.*)/.exec(line) ?? [];
    if (!birth || state?.startsWith("Z")) return [];
    return {
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      foreground: Number(foreground),
      birth,
      marked: command.includes(`${marker}=1`),
      words: () => command.trim().split(/\s+/),
    };
  });
}

// In any other locale, ps and lsof print the letters of a path that lie beyond ASCII as escapes.
const UTF8_LOCALE = "en_US.UTF-8";

/** With `e` in the selection, each command is followed by its environment. */
export function psLines(selection: string, columns: string[], locale = UTF8_LOCALE): string[] {
  // Loaded late, since every command imports this file.
  const { execFileSync } = process.getBuiltinModule("node:child_process");
  return execFileSync("/bin/ps", [selection, ...columns.flatMap((name) => ["-o", `${name}=`])], {
    encoding: "utf8",
    env: { LC_ALL: locale },
    maxBuffer: Number.POSITIVE_INFINITY,
    stdio: ["ignore", "pipe", "ignore"],
  }).split("\n");
}

export function lsof(args: string[]): string {
  const { stdout, error } = process
    .getBuiltinModule("node:child_process")
    .spawnSync("lsof", ["-w", ...args], {
      encoding: "utf8",
      env: { PATH: "/usr/sbin:/usr/bin", LC_ALL: UTF8_LOCALE },
      maxBuffer: Number.POSITIVE_INFINITY,
    });
  // It exits 1 when it finds nothing or cannot read some process, so only a failure to start counts.
  if (error) throw error;
  return stdout;
}

/** One of the user's processes: what it runs, and where. */
export interface LocatedProcess {
  pid: number;
  argv: string[];
  cwd: string;
  /** `setting` is `NAME=value`. */
  hasVariable(setting: string): boolean;
}

export function locateProcesses(): LocatedProcess[] {
  return process.platform === "linux" ? pidsSince(0).flatMap(locateInProc) : locateByLsof();
}

function locateInProc(pid: number): LocatedProcess[] {
  const cwd = unlessSystemError(() => readlinkSync(`/proc/${pid}/cwd`));
  if (!cwd) return [];

  // Read only when asked for, since most processes are ruled out by their folder.
  const read = (name: string): string[] => readProc(`${pid}/${name}`)?.split("\0") ?? [];
  return [
    {
      pid,
      cwd,
      get argv(): string[] {
        return read("cmdline");
      },
      hasVariable: (setting) => read("environ").includes(setting),
    },
  ];
}

function locateByLsof(): LocatedProcess[] {
  const commands = commandLines("axww");
  const withVariables = commandLines("axeww");
  const folders = lsof(["-d", "cwd", "-Fpn"]).matchAll(/^p(\d+)\n(?:f.*\n)?n(.*)$/gm);
  return [...folders].map(([, pid = "", cwd = ""]) => ({
    pid: Number(pid),
    argv: commands.get(Number(pid))?.split(" ") ?? [],
    cwd,
    hasVariable: (setting) => `${withVariables.get(Number(pid))} `.includes(` ${setting} `),
  }));
}

function commandLines(selection: string): Map<number, string> {
  const lines = psLines(selection, ["pid", "command"]);
  return new Map(lines.map((line) => [Number.parseInt(line, 10), line.replace(/^ *\d+ +/, "")]));
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) === "EPERM";
  }
}

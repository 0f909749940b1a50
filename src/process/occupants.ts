import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

/** One of the user's processes: what it runs, and where. */
export interface LocatedProcess {
  pid: number;
  argv: string[];
  cwd: string;
  /** `setting` is `NAME=value`. */
  hasVariable(setting: string): boolean;
}

export function locateProcesses(): LocatedProcess[] {
  return process.platform === "linux" ? listFromProc() : listFromLsof();
}

function listFromProc(): LocatedProcess[] {
  const pids = readdirSync("/proc").map(Number).filter(Boolean);
  return pids.flatMap((pid) => {
    const read = (name: string): string[] => readFileSync(`/proc/${pid}/${name}`, "utf8").split("\0");
    try {
      const [cwd, argv, variables] = [readlinkSync(`/proc/${pid}/cwd`), read("cmdline"), read("environ")];
      return [{ pid, argv, cwd, hasVariable: (setting: string) => variables.includes(setting) }];
    } catch {
      // The process has gone, or is another user's.
      return [];
    }
  });
}

function listFromLsof(): LocatedProcess[] {
  const commands = commandLines("axww");
  const withVariables = commandLines("axeww");
  const folders = output("/usr/sbin/lsof", ["-w", "-d", "cwd", "-Fpn"]);

  return [...folders.matchAll(/^p(\d+)\n(?:f.*\n)?n(.*)$/gm)].map(([, pid = "", cwd = ""]) => ({
    pid: Number(pid),
    argv: commands.get(pid)?.split(" ") ?? [],
    cwd,
    hasVariable: (setting) => `${withVariables.get(pid)} `.includes(` ${setting} `),
  }));
}

function commandLines(selection: string): Map<string, string> {
  const rows = output("/bin/ps", [selection, "-o", "pid=", "-o", "command="]).matchAll(/^ *(\d+) +(.*)$/gm);
  return new Map([...rows].map(([, pid = "", line = ""]) => [pid, line]));
}

// lsof exits 1 when any one process could not be read, so only a failure to start counts.
function output(program: string, args: string[]): string {
  const { stdout, error } = spawnSync(program, args, {
    encoding: "utf8",
    // In any other locale, both print the letters of a path that lie beyond ASCII as escapes.
    env: { LC_ALL: "en_US.UTF-8" },
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  if (error) throw error;
  return stdout;
}

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { findProgram } from "../../base/paths.ts";

interface Process {
  pid: number;
  parent: number;
  group: number;
  /** The group in the foreground of its terminal. */
  foreground: number;
  argv: string[];
}

/** Every process of this machine, or none where ps is missing. */
export async function listProcesses(env: NodeJS.ProcessEnv): Promise<Process[]> {
  const ps = findProgram("ps", env);
  if (!ps) return [];

  const columns = ["pid=", "ppid=", "pgid=", "tpgid=", "args="].flatMap((column) => ["-o", column]);
  const options = { env, maxBuffer: Number.POSITIVE_INFINITY };
  const { stdout } = await promisify(execFile)(ps, ["-A", ...columns], options);
  return stdout
    .trim()
    .split("\n")
    .map((line) => {
      const words = line.trim().split(/\s+/);
      const [pid = 0, parent = 0, group = 0, foreground = 0] = words.slice(0, 4).map(Number);
      return { pid, parent, group, foreground, argv: words.slice(4) };
    });
}

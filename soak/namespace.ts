import { execFileSync, spawnSync } from "node:child_process";

const INSIDE = "SOAK_IN_NAMESPACE";
const UNSHARE = ["--user", "--map-root-user", "--mount", "--pid", "--kill-child", "--mount-proc"];

/** Whether this process has mounts and process ids of its own, so that nothing it does reaches the machine. */
export const isInNamespace = process.env[INSIDE] === "1";

export function canUnshare(): boolean {
  const trial = ["mount", "-t", "tmpfs", "trial", import.meta.dirname];
  return spawnSync("unshare", [...UNSHARE, ...trial]).status === 0;
}

/** Runs this very command again in a namespace, and gives its exit status. */
export function rerunInNamespace(): number {
  // The shell stays as process 1, where it reaps orphans.
  const init = ["sh", "-c", '"$@"; exit $?', "init"];
  const self = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const env = { ...process.env, [INSIDE]: "1" };
  return spawnSync("unshare", [...UNSHARE, ...init, ...self], { env, stdio: "inherit" }).status ?? 1;
}

export function mount(...args: string[]): void {
  execFileSync("mount", ["--no-mtab", ...args]);
}

export function unmount(path: string): void {
  execFileSync("umount", ["--no-mtab", "--lazy", path]);
}

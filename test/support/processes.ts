import { spawn } from "node:child_process";
import { readdirSync, readlinkSync } from "node:fs";
import { locateProcesses } from "../../src/process/table.ts";

/** Starts a program in its own process group. `stdout` and `stderr` grow as it prints. */
export function startProcess([program, ...args], { cwd, env, input }) {
  const child = spawn(program, args, { cwd, env, detached: true });
  const live = {
    child,
    pid: child.pid,
    stdout: "",
    stderr: "",
    kill: (signal = "SIGTERM") => child.kill(signal),
    /** Resolves to `{ status, signal, stdout, stderr, json }`. */
    finished: new Promise((resolve, reject) => {
      child.on("error", reject);
      child.on("close", (status, signal) => resolve(outcome(status, signal, live)));
    }),
  };

  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      live[stream] += text;
    });
  }
  // A program may rightly exit without reading its input.
  child.stdin.on("error", () => {}).end(input);
  return live;
}

function outcome(status, signal, { stdout, stderr }) {
  // Inherited, so that a snapshot or a diff holds only what a person would see.
  const unseen = {
    signal,
    get json() {
      try {
        return JSON.parse(stdout);
      } catch {
        throw new Error(`Exit ${status} without one JSON document.\nstdout: ${stdout}\nstderr: ${stderr}`);
      }
    },
  };
  return Object.assign(Object.create(unseen), { status, stdout, stderr });
}

/** The processes at work inside `folder`, which finds those that left their group. */
export function processesIn(folder) {
  const isInside = (cwd) => `${cwd}/`.startsWith(`${folder}/`);
  if (process.platform !== "linux")
    return locateProcesses().flatMap(({ pid, cwd }) => (isInside(cwd) ? pid : []));

  const ids = readdirSync("/proc").map(Number).filter(Boolean);
  return ids.filter((id) => {
    try {
      return id !== process.pid && isInside(readlinkSync(`/proc/${id}/cwd`));
    } catch {
      return false;
    }
  });
}

export function killIfAlive(id) {
  try {
    process.kill(id, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

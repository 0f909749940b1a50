import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, fstatSync, openSync, readSync, unlinkSync } from "node:fs";
import { constants } from "node:os";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { collectGarbageAfter } from "../base/garbage.ts";
import { Refusal, systemCode, unlessSystemError } from "../base/refusal.ts";
import type { Lock } from "../store/lock.ts";
import { scratchPath } from "../store/scratch.ts";

export interface GitResult {
  status: number;
  stdout: string;
  stderr: string;
}

interface Program {
  argv: string[];
  env: Record<string, string>;
}

export type Confine = (program: Program) => Promise<Program>;

export interface GitLaunch {
  cwd: string;
  argv: string[];
  /** The Git command, for messages. */
  name: string;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
  input?: string;
  /** Of streamed output. With `latin1`, each character is one byte. */
  encoding?: "latin1";
  lock?: Lock;
  confine?: Confine;
  signal?: AbortSignal;
}

export const OLDEST_VERSION = "2.38";
const GRACE_MS = 1000;
const KEPT_OUTPUT_BYTES = 16 * 1024;
const READ_OUTPUT_BYTES = 64 * KEPT_OUTPUT_BYTES;

// The shell holds the lock for as long as Git runs. Git does not get it: a daemon that it starts would keep it.
const HOLD_LOCK = '"$@" 3>&-; exit $?';

export async function runToEnd(launch: GitLaunch): Promise<GitResult> {
  launch.signal?.throwIfAborted();
  if (launch.lock) return runHolding(launch, launch.lock);

  const child = spawn("git", launch.argv, { cwd: launch.cwd, env: launch.env, detached: true });
  await started(child, launch);
  const [status, stdout, stderr] = await Promise.all([
    supervise(child, launch),
    text(child.stdout),
    text(child.stderr),
  ]);
  return { status, stdout, stderr };
}

/** Output goes to a file, since a pipe would break Git off halfway once this process is killed. */
async function runHolding(launch: GitLaunch, lock: Lock): Promise<GitResult> {
  const variables = Object.entries(launch.env).filter(
    (entry): entry is [string, string] => entry[1] !== undefined,
  );
  const plain = { argv: ["git", ...launch.argv], env: Object.fromEntries(variables) };
  const { argv, env } = (await launch.confine?.(plain)) ?? plain;

  const file = scratchPath();
  const output = openSync(file, "ax+", 0o600);
  unlinkSync(file);

  try {
    const child = spawn("/bin/sh", ["-c", HOLD_LOCK, "git", ...argv], {
      cwd: launch.cwd,
      env,
      detached: true,
      stdio: [launch.input === undefined ? "ignore" : "pipe", output, output, lock.fd],
    });
    await started(child, launch);
    return { status: await supervise(child, launch), stdout: "", stderr: tailOf(output) };
  } finally {
    closeSync(output);
  }
}

/** The deadline counts only while we wait for Git, so a slow reader, such as a pager, never trips it. */
export async function* runStreaming(launch: GitLaunch): AsyncGenerator<string, GitResult> {
  const child = spawn("git", launch.argv, { cwd: launch.cwd, env: launch.env, detached: true });
  await started(child, launch);
  const exit = exitStatus(child);
  child.stdin.on("error", () => {}).end(launch.input);
  const stderr = text(child.stderr);
  let late = false;
  const arm = (): NodeJS.Timeout =>
    setTimeout(() => {
      late = true;
      signalGroup(child, "SIGKILL");
    }, launch.timeoutMs);

  let deadline = arm();
  try {
    for await (const chunk of child.stdout.setEncoding(launch.encoding ?? "utf8")) {
      clearTimeout(deadline);
      yield chunk;
      collectGarbageAfter(chunk.length);
      deadline = arm();
    }
    if (late) throw tooSlow(launch);
    return { status: await exit, stdout: "", stderr: await stderr };
  } finally {
    clearTimeout(deadline);
    if (child.exitCode === null && child.signalCode === null) signalGroup(child, "SIGKILL");
  }
}

async function started(child: ChildProcess, { cwd }: GitLaunch): Promise<void> {
  try {
    await once(child, "spawn");
  } catch (cause) {
    if (systemCode(cause) !== "ENOENT") throw cause;
    if (!existsSync(cwd))
      throw new Refusal("folder-missing", `The folder ${cwd} does not exist.`, {
        hint: "Put it back, then try again.",
        cause,
      });
    throw new Refusal("git-missing", "Git is not installed, or is not on PATH.", {
      hint: `Install Git ${OLDEST_VERSION} or later.`,
      cause,
    });
  }
}

async function supervise(child: ChildProcess, launch: GitLaunch): Promise<number> {
  // Git may exit without reading its input; its status then tells why.
  child.stdin?.on("error", () => {}).end(launch.input);

  let force: NodeJS.Timeout | undefined;
  const stop = (): void => {
    // SIGTERM first, on which Git removes its own lock files.
    signalGroup(child, "SIGTERM");
    force ??= setTimeout(() => signalGroup(child, "SIGKILL"), GRACE_MS);
  };
  const deadline = setTimeout(stop, launch.timeoutMs);
  launch.signal?.addEventListener("abort", stop);

  const status = await exitStatus(child);
  clearTimeout(deadline);
  clearTimeout(force);
  launch.signal?.removeEventListener("abort", stop);
  if (!force) return status;

  await endGroup(child);
  launch.signal?.throwIfAborted();
  throw tooSlow(launch);
}

async function endGroup(child: ChildProcess): Promise<void> {
  const giveUpAt = performance.now() + GRACE_MS;
  while (signalGroup(child, 0) && performance.now() < giveUpAt) {
    await sleep(10);
  }
  signalGroup(child, "SIGKILL");
}

/** For a signal, the status that a shell would give. */
function exitStatus(child: ChildProcess): Promise<number> {
  return new Promise((resolve) => {
    child.once("exit", (status, signal) => resolve(status ?? 128 + constants.signals[signal ?? "SIGKILL"]));
  });
}

/** False when the group is gone. */
export function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals | 0): boolean {
  return pid !== undefined && unlessSystemError(() => process.kill(-pid, signal)) === true;
}

function tailOf(fd: number): string {
  const { size } = fstatSync(fd);
  const tail = Buffer.alloc(Math.min(size, READ_OUTPUT_BYTES));
  readSync(fd, tail, 0, tail.length, size - tail.length);
  // Colour codes go first, or the cut could fall inside one.
  return Buffer.from(stripVTControlCharacters(tail.toString())).subarray(-KEPT_OUTPUT_BYTES).toString();
}

function tooSlow({ name, cwd, timeoutMs }: GitLaunch): Refusal {
  return new Refusal("git-timeout", `git ${name} did not finish within ${timeoutMs / 1000} s in ${cwd}.`, {
    hint: "Look for a hook, filter or remote that hangs, then try again.",
  });
}

/** Whether a shell's status says that KILL or TERM ended the program, as a shutdown or a lack of memory does. */
export function wasKilled(status: number | undefined): boolean {
  return status === 128 + 9 || status === 128 + 15;
}

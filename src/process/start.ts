import { type ChildProcess, spawn } from "node:child_process";
import { appendFileSync, existsSync, renameSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fingerprintsOf } from "../base/secrets/mask.ts";
import { secretsOfVariables } from "../base/secrets/values.ts";
import { type Lock, tryLock } from "../store/lock.ts";
import { MEMBERS_FD, MEMBERS_FILE } from "./markers.ts";
import {
  FINGERPRINTS_FILE,
  MARKER_PREFIX,
  outputFile,
  processMarker,
  recordEnding,
  type Stream,
} from "./state.ts";
import { forkCount } from "./table.ts";
import { MOST_LOCKS, type OutputRoute, WRAPPER } from "./wrapper.ts";

export interface ProcessRequest {
  folder: string;
  argv: readonly string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  input?: string;
  timeoutMs: number;
  /** Locks that stay held while the process lives, whatever becomes of the caller. */
  holds?: Lock[];
  /** `direct` unless given. */
  route?: OutputRoute;
}

// The most that every `sleep` accepts.
const LONGEST_SECONDS = 2 ** 31 - 1;

interface OwnWrapper {
  child: ChildProcess;
  startedAt: number;
  forksBefore: number;
}

const ownWrappers = new Map<string, OwnWrapper>();

/** The folder's wrapper, if this process started it and has not yet seen it exit. */
export function ownWrapper(folder: string): OwnWrapper | undefined {
  return ownWrappers.get(resolve(folder));
}

/** Starts a program that outlives the caller. A folder serves one start only. */
export function startProcess(request: ProcessRequest): void {
  const { folder, holds = [] } = request;
  if (request.argv.length === 0) throw new Error("A process needs a program to run.");
  if (holds.length >= MOST_LOCKS) throw new Error(`A process can hold at most ${MOST_LOCKS - 1} locks.`);

  const lock = tryLock(join(folder, "lock"));
  try {
    if (!lock || existsSync(join(folder, "id")))
      throw new Error(`A process was already started in ${folder}.`);

    writeFileSync(join(folder, "input"), request.input ?? "", { mode: 0o600 });
    writeFileSync(outputFile(folder, "stdout"), "", { mode: 0o600 });
    writeFileSync(outputFile(folder, "stderr"), "", { mode: 0o600 });
    writeFingerprints(request);
    writeFileSync(join(folder, "id"), Math.random().toString(16).slice(2), { mode: 0o600 });
    spawnWrapper(request, [lock, ...holds]);
  } finally {
    lock?.release();
  }
}

function writeFingerprints({ folder, env }: ProcessRequest): void {
  const fingerprints = fingerprintsOf(secretsOfVariables(env));
  if (fingerprints.length === 0) return;
  const file = join(folder, FINGERPRINTS_FILE);
  writeFileSync(`${file}.new`, JSON.stringify(fingerprints), { mode: 0o600 });
  renameSync(`${file}.new`, file);
}

function spawnWrapper(request: ProcessRequest, locks: Lock[]): void {
  const folder = resolve(request.folder);
  const marker = processMarker(folder);
  const seconds = Math.min(Math.max(request.timeoutMs, 0) / 1000, LONGEST_SECONDS).toFixed(3);
  const errors: Stream = request.route === "merged" ? "stdout" : "stderr";
  const settings = [marker, seconds, resolve(request.cwd), request.route ?? "direct"];

  const explain = (error: unknown): void => {
    const cause = error instanceof Error ? error.message : String(error);
    appendFileSync(outputFile(folder, errors), `${request.argv[0]}: cannot start: ${cause}\n`);
  };

  writeFileSync(join(folder, MEMBERS_FILE), `${marker}=1\n`);
  const members = tryLock(join(folder, MEMBERS_FILE));
  try {
    const stdio: ("ignore" | number)[] = Array(MEMBERS_FD + 1).fill("ignore");
    stdio.splice(3, locks.length, ...locks.map((lock) => lock.fd));
    stdio[MEMBERS_FD] = members?.fd ?? "ignore";

    const forksBefore = forkCount();
    const child = spawn("/bin/sh", ["-c", WRAPPER, "sh", ...settings, ...request.argv], {
      cwd: folder,
      env: { ...request.env, ...inheritedMarkers(), [marker]: "1" },
      detached: true,
      stdio,
    });
    child.on("error", explain);
    child.unref();

    if (child.pid !== undefined) {
      ownWrappers.set(folder, { child, startedAt: performance.now(), forksBefore });
      child.once("exit", () => ownWrappers.delete(folder));
      return;
    }
  } catch (error) {
    explain(error);
  } finally {
    members?.release();
  }
  recordEnding(folder, { how: "exited", status: 126 });
}

/** The markers of the jobs that this process itself runs in, so that ending those ends this one too. */
function inheritedMarkers(): NodeJS.ProcessEnv {
  const names = Object.keys(process.env).filter((name) => name.startsWith(MARKER_PREFIX));
  return Object.fromEntries(names.map((name) => [name, "1"]));
}

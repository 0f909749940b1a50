import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Refusal } from "../../base/refusal.ts";
import { rulesFor } from "./access.ts";
import { confineWith } from "./confine.ts";
import { type ProbeFailure, remedyFor, thisSystem } from "./remedy.ts";

const DEADLINE_MS = 30_000;
const WRITE_BOTH = 'echo > "$1"; echo > "$2"; exit 0';

export interface SandboxFault {
  message: string;
  remedy: string;
}

/** By PATH, and for this process only: a proof kept on disk would outlast a change to the system. */
const probes = new Map<string | undefined, Promise<ProbeFailure | undefined>>();

/** Why jobs cannot be confined here. Undefined once a real sandbox has been seen to stop a write. */
export async function findSandboxFault(env: NodeJS.ProcessEnv): Promise<SandboxFault | undefined> {
  const probing = probes.get(env.PATH) ?? probe(env);
  probes.set(env.PATH, probing);
  const failure = await probing;
  if (!failure) return undefined;

  // The remedy may be applied while this process lives.
  probes.delete(env.PATH);
  return { message: describe(failure), remedy: remedyFor(failure, thisSystem(env)) };
}

export function noSandbox({ message, remedy }: SandboxFault): Refusal {
  const without = "To run jobs with all your rights instead, set DESKMOOT_SANDBOX=off.";
  return new Refusal("no-sandbox", message, { hint: `${remedy}\n${without}` });
}

async function probe(env: NodeJS.ProcessEnv): Promise<ProbeFailure | undefined> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "deskmoot-probe-")));
  try {
    const granted = join(folder, "granted");
    mkdirSync(granted);
    const [inside, outside] = [join(granted, "file"), join(folder, "file")];
    const argv = ["/bin/sh", "-c", WRITE_BOTH, "sh", inside, outside];
    const [program = "", ...args] = confineWith(rulesFor("write", [granted]), argv);

    const { isMissing, said } = await run(program, args, env);
    if (isMissing) return { kind: "missing", program, said };
    if (existsSync(outside)) return { kind: "leaks", program, said };
    return existsSync(inside) ? undefined : { kind: "fails", program, said };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function run(
  program: string,
  args: string[],
  { PATH }: NodeJS.ProcessEnv,
): Promise<{ isMissing: boolean; said: string }> {
  return new Promise((resolve) => {
    execFile(program, args, { cwd: "/", env: { PATH }, timeout: DEADLINE_MS }, (error, _stdout, stderr) =>
      resolve({ isMissing: error?.code === "ENOENT", said: stderr.trim().split("\n")[0] ?? "" }),
    );
  });
}

function describe({ kind, program, said }: ProbeFailure): string {
  const cause = {
    missing: `${program} is not installed, or is not on PATH.`,
    leaks: `${program} let a trial program write outside its folder.`,
    fails: said ? `it failed with "${said}".` : `${program} did not run a trial program.`,
  }[kind];
  return `No sandbox for jobs can start on this machine: ${cause}`;
}

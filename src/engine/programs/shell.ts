import { existsSync } from "node:fs";
import { join } from "node:path";
import { randomHex } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { parseDuration } from "../../base/time.ts";
import { wasKilled } from "../../git/process.ts";
import { FLOODED, followProcess } from "../../process/follow.ts";
import type { SandboxRequest } from "../../process/sandbox/rules.ts";
import { explainWithheld, failureToConfine } from "../../process/sandbox/withheld.ts";
import { startProcess } from "../../process/start.ts";
import { outputFile, outputTail } from "../../process/state.ts";
import { trimOutput } from "../../process/trim.ts";
import type { Lock } from "../../store/lock.ts";
import { DEFAULT_TIMEOUT } from "../limits.ts";
import { jobFolder } from "../records/job.ts";
import type { CommandExit } from "../records/result.ts";
import type { Work } from "../work.ts";
import { confine, sandboxRequestFor } from "./confine.ts";
import { portVariables, worktreeEnvironment } from "./environment.ts";

const KEPT_OUTPUT_BYTES = 12_000;

// The statuses that timeout(1) and a shell would give, so that proof always has one.
const TIMED_OUT = 124;
const KILLED = 137;

const KILLED_HINT = "See that memory is not full, and try again.";

export type ShellResult = Pick<CommandExit, "problem"> & {
  exit_status: number;
  output: string;
  log: string;
  /** What the sandbox kept from a command that failed, if it seems to have missed that. */
  withheld?: string;
};

export type FailedStep = ShellResult & { command: string };

interface ShellCommand {
  command: string;
  cwd: string;
  /** Locks that must outlive a killed runner for as long as the command runs. */
  holds: Lock[];
}

export async function startShell(
  work: Work,
  folder: string,
  { command, cwd, holds }: ShellCommand,
  purpose: SandboxRequest["purpose"] = "check",
): Promise<void> {
  const ports = await portVariables(work.env, cwd);
  const env = { ...(await worktreeEnvironment(work.env, work.run.site, cwd)), ...ports };
  const sandboxRequest = sandboxRequestFor(work, { purpose, worktree: cwd, folder });
  startProcess({
    folder,
    ...(await confine(sandboxRequest, { argv: ["sh", "-c", command], env })),
    cwd: join(cwd, work.run.site?.folder ?? ""),
    timeoutMs: parseDuration(work.job.timeout ?? DEFAULT_TIMEOUT),
    holds,
    route: "merged",
  });
}

/** Gives nothing if the command was interrupted or lost, and so said nothing about the code. */
export async function awaitShell(
  work: Pick<Work, "signal">,
  folder: string,
): Promise<ShellResult | undefined> {
  const ending = await followProcess(folder, { signal: work.signal });
  trimOutput(folder);
  work.signal.throwIfAborted();

  const said = { output: outputTail(folder, "stdout", KEPT_OUTPUT_BYTES), log: outputFile(folder, "stdout") };
  if (failureToConfine(folder)) return undefined;
  if (ending.how === "exited") {
    const withheld = ending.status === 0 ? undefined : explainWithheld(folder);
    return { exit_status: ending.status, ...said, ...(withheld && { withheld }) };
  }
  if (ending.how === "timeout") return { exit_status: TIMED_OUT, problem: "timeout", ...said };
  if (ending.how === "flooded") return { exit_status: KILLED, problem: "flooded", ...said };
  return undefined;
}

/** For a command that gave no verdict. `killed` says so, unless it never began. */
export function lostRefusal(folder: string, killed: string): Refusal {
  return failureToConfine(folder) ?? new Refusal("died", killed, { hint: KILLED_HINT });
}

/** Runs commands that no later runner adopts, in order. Gives the first that fails. */
export async function runSteps(
  work: Work,
  purpose: "setup" | "teardown" | "trial" | "dependencies",
  commands: string[],
  { beforeEach, ...place }: Omit<ShellCommand, "command"> & { beforeEach?(folder: string): void },
): Promise<FailedStep | undefined> {
  for (const command of commands) {
    work.activity(purpose === "dependencies" ? "building the dependencies" : `${purpose}: ${command}`);
    const folder = jobFolder(work.desk, work.job.id, `${purpose}-${randomHex(6)}`);
    beforeEach?.(folder);
    await startShell(
      work,
      folder,
      { command, ...place },
      purpose === "setup" || purpose === "teardown" ? purpose : "check",
    );

    const result = await awaitShell(work, folder);
    const isLost = !result || (purpose === "setup" && wasCutShort(result, place.cwd));
    if (isLost) throw lostRefusal(folder, `The ${purpose} command \`${command}\` was killed.`);
    if (result.exit_status !== 0) return { ...result, command };
  }
  return undefined;
}

/** A kill or a deleted worktree says nothing about the command. */
function wasCutShort({ problem, exit_status }: ShellResult, cwd: string): boolean {
  return (!problem && wasKilled(exit_status)) || !existsSync(cwd);
}

/** Completes "`npm test` …". */
export function describeExit({
  exit_status,
  problem,
  withheld,
}: Pick<CommandExit, "exit_status" | "problem"> & { withheld?: unknown }): string {
  if (problem === "timeout") return "did not end within its time limit";
  if (problem === "flooded") return FLOODED;

  const exited = withheld ? `exited ${exit_status} (${withheld})` : `exited ${exit_status}`;
  return problem === "setup" ? `could not run, because setup ${exited}` : exited;
}

export function describeFailedSetup(failed: FailedStep): string {
  return `The setup command \`${failed.command}\` ${describeExit(failed)}. Its output is in ${failed.log}`;
}

export function setupRefusal(failed: FailedStep): Refusal {
  return new Refusal("setup", `${describeFailedSetup(failed)}:\n${lastLines(failed.output)}`, {
    hint: "Mend what it reports.",
  });
}

export function lastLines(output: string, count = 12): string {
  return output.trimEnd().split("\n").slice(-count).join("\n");
}

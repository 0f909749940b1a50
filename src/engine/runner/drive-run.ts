import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { unlessRefused } from "../../base/refusal.ts";
import { commitDesk } from "../../desk/history.ts";
import { readGrants, turnedOffFile, turnOffHere } from "../../process/sandbox/grants.ts";
import { findSandboxFault, noSandbox } from "../../process/sandbox/probe.ts";
import { acquireLock, type Lock, withLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { caveatsAhead } from "../agent-jobs/assignment.ts";
import type { Context } from "../context.ts";
import { withQueueOnRecord } from "../fleet.ts";
import { listJobs } from "../records/job.ts";
import { createRun, type Run, type RunSpec, readRun, runLockFile } from "../records/run.ts";
import { loadFlow, type Registry } from "../registry.ts";
import { loadReports, type RunReport } from "../report.ts";
import { cancelRun } from "../runs/control.ts";
import { sendOwedEvents } from "../runs/notify.ts";
import type { JobContext } from "../work.ts";
import { progressReporter } from "./progress.ts";
import { isActive, loadRules, RunPlan } from "./run-plan.ts";
import { Runner } from "./runner.ts";

/** A run whose lock this process holds. */
export interface HeldRun {
  run: Run;
  lock: Lock;
}

/** Records a run and its first steps. It is locked first, so that no `resume` takes it for abandoned. */
export async function beginRun(context: Context, desk: Store, spec: RunSpec): Promise<HeldRun> {
  await requireSandboxFor(context, desk, spec);
  const rules = await loadRules(context.registry, spec);
  const lock = await acquireLock(runLockFile(desk, spec.id));
  try {
    const runner = new Runner(jobContextOf(context, desk), createRun(desk, spec), rules);
    return { run: runner.plan(), lock };
  } catch (error) {
    lock.release();
    throw error;
  }
}

/** Runs a run here to its end, or hands it to a process of its own. */
export async function driveRun(
  context: Context,
  desk: Store,
  { run, lock }: HeldRun,
  options: { detach?: boolean } = {},
): Promise<RunReport> {
  const { registry } = context;
  let last = run;
  try {
    if (!run.end) await requireSandboxFor(context, desk, run);
    last = withQueueOnRecord(context, desk, run);
    context.fleet?.sweep(desk);
    if (options.detach && !run.end && !run.board) detach(context, desk, { run, lock });
    else last = await new Runner(jobContextOf(context, desk), last, await loadRules(registry, last)).run();
  } finally {
    lock.release();
  }

  await sendOwedEvents(context, desk);
  await commitIfEnded(registry, desk, last);
  return (await loadReports(registry))(desk, last);
}

/** Lets a run that is left to the board go on or end. Whoever ends one of its jobs calls this. */
export async function settleRun(
  registry: Registry,
  desk: Store,
  id: string,
  { commit = true } = {},
): Promise<Run> {
  const run = readRun(desk, id);
  if (run.end || !run.board) return run;

  const rules = await loadRules(registry, run);
  // Whoever ends the last active job sees none here, so somebody always asks.
  if (rules.flow.settles && listJobs(desk, id).rows.some(isActive)) return run;

  const settled = await withLock(runLockFile(desk, id), async () => new RunPlan(desk, id, rules).advance());
  if (commit) await commitIfEnded(registry, desk, settled);
  return settled;
}

async function commitIfEnded(registry: Registry, desk: Store, { id, end }: Run): Promise<void> {
  if (!end) return;
  await commitDesk(desk, `Record ${id}: ${end.outcome}`);
  for (const { afterRun } of registry) await (await afterRun?.())?.(desk);
}

export function jobContextOf(context: Context, desk: Store): JobContext {
  const { env, signal } = context;
  return { context, desk, env, signal, reporter: progressReporter(context, desk) };
}

const INHERITED_LOCK_FD = 3;

/** The child inherits the lock, so the run never looks abandoned in between. */
function detach(context: Context, desk: Store, { run, lock }: HeldRun): void {
  // A fleet's agents have their workers' keys. What cannot be read is for the runner to report.
  const caveats = context.fleet ? [] : unlessRefused(() => caveatsAhead(desk, run.id, context.env));
  for (const caveat of caveats ?? []) context.note(caveat);

  const [program = process.execPath, ...args] = context.selfCommand;
  const log = openSync(desk.local("runners", `${run.id}.log`), "a");
  try {
    spawn(program, [...args, "resume", run.id, "--root", desk.root], {
      cwd: desk.root,
      // Only a command that takes a queue hands one on.
      env: {
        ...context.env,
        DESKMOOT_DETACHED: run.id,
        ...(!context.fleet && { DESKMOOT_QUEUE: undefined }),
      },
      detached: true,
      stdio: ["ignore", log, log, lock.fd],
    }).unref();
  } finally {
    closeSync(log);
  }
}

/** The lock that `detach` passed to this process, if it passed one for this run. */
export function inheritedLock({ env }: Context, id: string): Lock | undefined {
  if (env.DESKMOOT_DETACHED !== id) return undefined;

  let isHeld = true;
  const release = (): void => {
    // A second close would fail, or close whatever has been given that number since.
    if (isHeld) closeSync(INHERITED_LOCK_FD);
    isHeld = false;
  };
  return { fd: INHERITED_LOCK_FD, release };
}

/** Cancels a run and waits for its runner, whose commit or landing must end one way or the other first. */
export async function stopRun(context: Context, desk: Store, id: string, reason: string): Promise<void> {
  await cancelRun(desk, id, reason);
  (await acquireLock(runLockFile(desk, id), context.signal)).release();
  await sendOwedEvents(context, desk);
}

const OFFER = "Go on without a sandbox on this machine, from now on? Jobs will have all your rights.";

/** Refuses unless the sandbox works, is off, or a person at the terminal now turns it off. */
export async function requireSandbox(context: Context, desk: Store, project?: string): Promise<void> {
  const { env } = context;
  const fault = readGrants({ desk, env, project }) && (await findSandboxFault(env));
  if (!fault) return;

  const agrees =
    !env.DESKMOOT_JOB && (await context.confirm?.(`${fault.message}\n${fault.remedy}\n\n${OFFER}`));
  if (!agrees) throw noSandbox(fault);

  turnOffHere(env);
  context.note(`Jobs run unconfined on this machine until you delete ${turnedOffFile(env)}.`);
}

/** The same, if the run has anything to confine on this machine. */
export async function requireSandboxFor(context: Context, desk: Store, run: RunSpec): Promise<void> {
  if (await confinesHere(context, run)) await requireSandbox(context, desk, run.project);
}

async function confinesHere({ fleet, registry }: Context, run: RunSpec): Promise<boolean> {
  if (run.board || run.outside || (fleet && !run.site)) return false;
  return (await loadFlow(registry, run)).needsSandbox?.(run) ?? true;
}

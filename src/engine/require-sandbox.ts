import { readGrants, turnedOffFile, turnOffHere } from "../process/sandbox/grants.ts";
import { findSandboxFault, noSandbox } from "../process/sandbox/probe.ts";
import type { Store } from "../store/store.ts";
import type { Context } from "./context.ts";
import type { RunSpec } from "./records/run.ts";
import { loadFlow } from "./registry.ts";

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

import { STAGES_FLOW, type StagesOptions, writesCode } from "../features/workflows/options.ts";
import { readGrants, turnedOffFile, turnOffHere } from "../process/sandbox/grants.ts";
import { findSandboxFault, noSandbox } from "../process/sandbox/probe.ts";
import type { Store } from "../store/store.ts";
import type { Context } from "./context.ts";
import type { RunSpec } from "./records/run.ts";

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
  if (confinesHere(context, run)) await requireSandbox(context, desk, run.project);
}

function confinesHere({ fleet }: Context, run: RunSpec): boolean {
  if (run.board || run.outside || (fleet && !run.site)) return false;
  if (run.flow === "discard") return Boolean(run.site?.teardown.length);
  if (run.flow !== STAGES_FLOW) return true;

  const { stages = [] } = run.options as Partial<StagesOptions>;
  return stages.some((stage) => stage.run === undefined || writesCode(stage));
}

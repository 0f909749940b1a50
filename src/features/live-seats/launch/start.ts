import { type Binding, bindSeat } from "../../../desk/seats/binding.ts";
import { updateSeat } from "../../../desk/seats/seat.ts";
import { readSettings } from "../../../desk/settings.ts";
import type { Context } from "../../../engine/context.ts";
import type { Store } from "../../../store/store.ts";
import { projectShell, startInPane } from "./pane.ts";
import type { PanePlace } from "./place.ts";
import { type LaunchPlan, shellLine } from "./plan.ts";
import { startInTerminal, terminalBinding } from "./terminal.ts";
import { inVacantSeat } from "./vacancy.ts";

export interface Launched extends Pick<LaunchPlan, "seat" | "agent" | "choice" | "cwd" | "wake"> {
  command: string;
  application?: string;
  pane?: string;
  /** Of an agent that ran in this terminal. Null if a signal ended it. */
  exit_status?: number | null;
}

export function describeLaunch(plan: LaunchPlan): Launched {
  const { seat, agent, choice, cwd, wake } = plan;
  return { seat, agent, choice, cwd, wake, command: shellLine(plan) };
}

/** Starts the agent in the seat's pane or, given no place, in this terminal until it ends. */
export async function startAgent(
  context: Context,
  desk: Store,
  plan: LaunchPlan,
  place: PanePlace | undefined,
): Promise<Launched> {
  for (const warning of plan.warnings) context.warn(warning);

  const { binding, ended } = await inVacantSeat(desk, plan.seat, context.env, async () => {
    const shell = place && (await projectShell(desk, plan.seat, place, context.env));
    const binding = shell?.binding ?? (await terminalBinding(plan.seat, context.env));
    recordLaunch(desk, plan, binding);

    const running = shell ? await startInPane(desk, shell, plan) : await startInTerminal(context, plan);
    return { binding, ended: running?.ended };
  });

  const { application, pane } = binding;
  return { ...describeLaunch(plan), application, pane, exit_status: await ended };
}

function recordLaunch(
  desk: Store,
  { seat: address, agent, choice, wake }: LaunchPlan,
  binding: Binding,
): void {
  const { application = "herdr" } = readSettings(desk);
  updateSeat(desk, address, (stored) => {
    const { runtime, ...seat } = bindSeat(stored, { ...binding, wake }, application);
    // These describe a Pi that is gone.
    const former = { pi_session: undefined, pi_session_path: undefined, launch_receipt: undefined };
    const chosen_by = choice?.by === "jev" ? ("jev" as const) : undefined;
    return { ...seat, runtime: runtime && { ...runtime, ...former, model: agent, chosen_by } };
  });
}

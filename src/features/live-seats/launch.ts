import { spawn } from "node:child_process";
import { once } from "node:events";
import { isatty } from "node:tty";
import { SESSION_VARIABLES } from "../../agents/installed.ts";
import { Refusal } from "../../base/refusal.ts";
import { withoutServiceKeys } from "../../base/secrets/names.ts";
import { type Binding, bindSeat } from "../../desk/seats/binding.ts";
import { updateSeat } from "../../desk/seats/seat.ts";
import { readSettings } from "../../desk/settings.ts";
import type { Context } from "../../engine/context.ts";
import type { Store } from "../../store/store.ts";
import { type PanePlace, projectShell, startInPane } from "./launch-pane.ts";
import { type LaunchPlan, shellLine } from "./launch-plan.ts";
import { inheritedSocket, tmuxAt } from "./tmux/client.ts";
import { claimPane } from "./tmux/pane.ts";
import { inVacantSeat } from "./vacancy.ts";

interface Launched extends Pick<LaunchPlan, "seat" | "agent" | "choice" | "cwd" | "wake"> {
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

/** Without a terminal an agent turns headless, and skips its question about trusting the folder. */
export function requireTerminal(): void {
  if (isatty(0) && isatty(1)) return;
  throw new Refusal("no-terminal", "An interactive agent needs a terminal, and this command has none.", {
    hint: "Open it in a pane with --session NAME, or print its command with --dry-run.",
  });
}

/** The pane that this terminal is, if it is one. */
async function terminalBinding(address: string, env: NodeJS.ProcessEnv): Promise<Binding> {
  const socket = inheritedSocket(env);
  if (socket && env.TMUX_PANE) {
    const server = await claimPane(tmuxAt(socket, env), env.TMUX_PANE, address);
    return { application: "tmux", pane: env.TMUX_PANE, server };
  }
  // Herdr names every session but its default one.
  const pane = env.HERDR_PANE_ID;
  return pane ? { application: "herdr", session: env.HERDR_SESSION || "default", pane } : {};
}

/** Resolves once the agent runs. `ended` gives its exit status, or null if a signal ended it. */
async function startInTerminal(
  context: Context,
  { argv: [program = "", ...args], cwd, bin, env }: LaunchPlan,
): Promise<{ ended: Promise<number | null> }> {
  const own = Object.entries(withoutServiceKeys(context.env)).filter(
    ([name]) => !SESSION_VARIABLES.includes(name),
  );
  const PATH = [bin, context.env.PATH].filter(Boolean).join(":");
  const whole = { ...Object.fromEntries(own), PATH, PWD: cwd, ...env };
  const child = spawn(program, args, { cwd, env: whole, stdio: "inherit" });
  context.signal.addEventListener("abort", () => child.kill());

  await once(child, "spawn");
  return { ended: once(child, "exit").then(([status]) => status) };
}

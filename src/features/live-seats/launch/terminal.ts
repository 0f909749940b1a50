import { spawn } from "node:child_process";
import { once } from "node:events";
import { isatty } from "node:tty";
import { SESSION_VARIABLES } from "../../../agents/installed.ts";
import { Refusal } from "../../../base/refusal.ts";
import { withoutServiceKeys } from "../../../base/secrets/names.ts";
import type { Binding } from "../../../desk/seats/binding.ts";
import type { Context } from "../../../engine/context.ts";
import { inheritedSocket, tmuxAt } from "../tmux/client.ts";
import { claimPane } from "../tmux/pane.ts";
import type { LaunchPlan } from "./plan.ts";

/** Without a terminal an agent turns headless, and skips its question about trusting the folder. */
export function requireTerminal(): void {
  if (isatty(0) && isatty(1)) return;
  throw new Refusal("no-terminal", "An interactive agent needs a terminal, and this command has none.", {
    hint: "Open it in a pane with --session NAME, or print its command with --dry-run.",
  });
}

/** The pane that this terminal is, if it is one. */
export async function terminalBinding(address: string, env: NodeJS.ProcessEnv): Promise<Binding> {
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
export async function startInTerminal(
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

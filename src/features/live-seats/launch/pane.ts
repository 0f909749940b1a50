import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { quote } from "shell-quote";
import { SESSION_VARIABLES } from "../../../agents/installed.ts";
import { Refusal } from "../../../base/refusal.ts";
import { SERVICE_KEYS } from "../../../base/secrets/names.ts";
import type { Binding } from "../../../desk/seats/binding.ts";
import { findLiveAgent } from "../../../engine/agent-jobs/live-agent.ts";
import { herdrClient } from "../../../integrations/herdr/client.ts";
import { openHerdrPane } from "../../../integrations/herdr/seat-pane.ts";
import type { Store } from "../../../store/store.ts";
import { findSeatPane, projectSeat } from "../projection/seat.ts";
import { tmuxAt } from "../tmux/client.ts";
import { agentIn } from "../tmux/foreground.ts";
import { claimPane, readPane } from "../tmux/pane.ts";
import { reviveShell } from "../tmux/revive.ts";
import type { PanePlace } from "./place.ts";
import { type LaunchPlan, launchFolder, shellLine } from "./plan.ts";
import { occupied } from "./vacancy.ts";

const START_DEADLINE_MS = 20_000;
const SHELL_DEADLINE_MS = 10_000;
const POLL_MS = 100;

/** A seat's pane that is at its shell. */
interface ShellPane {
  binding: Binding;
  type(line: string): Promise<unknown>;
}

export async function projectShell(
  desk: Store,
  address: string,
  place: PanePlace,
  env: NodeJS.ProcessEnv,
): Promise<ShellPane> {
  const { application, session, socket } = place;
  const isNew = (await findSeatPane(desk, address, { ...place, env })) === undefined;
  const { pane } = await projectSeat(desk, address, { ...place, env });
  const look = async (): Promise<string | undefined> =>
    application === "tmux"
      ? agentIn(await readPane(tmuxAt(socket, env), pane), env)
      : (await openHerdrPane({ session, pane }, env).agent())?.agent;

  // In a new pane, the foreground belongs for a while to whatever the shell's profile runs.
  const giveUpAt = Date.now() + (isNew ? SHELL_DEADLINE_MS : 0);
  for (let program = await look(); program; program = await look()) {
    if (Date.now() >= giveUpAt) throw occupied(address, `${program} (pane ${pane})`);
    await sleep(POLL_MS);
  }

  if (application === "tmux") return tmuxShell(address, pane, socket, env);
  return {
    binding: { application, session, pane },
    type: (line) => herdrClient(session, env).runInPane(pane, line),
  };
}

async function tmuxShell(
  address: string,
  pane: string,
  socket: string | undefined,
  env: NodeJS.ProcessEnv,
): Promise<ShellPane> {
  const tmux = tmuxAt(socket, env);
  const found = await readPane(tmux, pane);
  if (found.isDead || !found.takesKeys) {
    throw new Refusal("pane-busy", `Pane ${pane} is dead, in copy mode, locked or synchronized.`, {
      hint: "Bring it back to its shell, or close it, and repeat the command.",
    });
  }

  await reviveShell(tmux, pane, env);
  const keys = (...words: string[]) => ["send-keys", "-t", pane, ...words];
  return {
    binding: { application: "tmux", pane, server: await claimPane(tmux, pane, address) },
    // What a person left half typed must not run with our line.
    type: (line) => tmux.run(keys("C-e", "C-u"), keys("-l", "--", line), keys("Enter")),
  };
}

/** The shell stays when the agent ends. A script spares us that shell's syntax and its limit on a line. */
export async function startInPane(desk: Store, shell: ShellPane, plan: LaunchPlan): Promise<undefined> {
  const folder = launchFolder(desk, plan.seat);
  const script = join(folder, "start.sh");
  mkdirSync(folder, { recursive: true });
  rmSync(script, { force: true });
  writeFileSync(
    script,
    `unset ${[...SESSION_VARIABLES, ...SERVICE_KEYS].join(" ")}\n${shellLine(plan, ["exec"])}\n`,
    { mode: 0o600 },
  );
  await shell.type(quote(["sh", script]));

  const giveUpAt = Date.now() + START_DEADLINE_MS;
  while (Date.now() < giveUpAt) {
    await sleep(POLL_MS);
    if (findLiveAgent(desk, plan.seat, plan.cwd)) return;
  }
  throw new Refusal("not-started", `${plan.agent} did not start in pane ${shell.binding.pane}.`, {
    hint: "Look at that pane for the cause.",
  });
}

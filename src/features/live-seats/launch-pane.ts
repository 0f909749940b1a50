import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SESSION_VARIABLES } from "../../agents/installed.ts";
import { Refusal, UsageError } from "../../base/refusal.ts";
import { SERVICE_KEYS } from "../../base/secrets/names.ts";
import { commandLine } from "../../base/shell-word.ts";
import type { Binding } from "../../desk/seats/binding.ts";
import type { Seat } from "../../desk/seats/seat.ts";
import { readSettings } from "../../desk/settings.ts";
import type { Context } from "../../engine/context.ts";
import { findLiveAgent } from "../../engine/workspaces/occupancy.ts";
import { herdrClient } from "../../integrations/herdr/client.ts";
import { herdrBinding, openHerdrPane } from "../../integrations/herdr/host.ts";
import type { Store } from "../../store/store.ts";
import { observePane } from "./host.ts";
import { type LaunchPlan, launchFolder, shellLine } from "./launch-plan.ts";
import { findSeatPane, projectSeat } from "./projection/seat.ts";
import { inheritedSocket, tmuxAt } from "./tmux/client.ts";
import { claimPane, foregroundOf, readPane, reviveShell } from "./tmux/pane.ts";
import { occupied } from "./vacancy.ts";

export interface PanePlace {
  application: "tmux" | "herdr";
  session: string;
  socket?: string;
}

/**
 * The session that is to hold the seat's pane: as the flags say, else the one that it is in, else the one
 * that this command runs in. Nothing if there is none and no flag asks for one.
 */
export async function choosePlace(
  { cwd, env }: Context,
  desk: Store,
  seat: Seat,
  choice: { application?: string; session?: string; socket?: string },
): Promise<PanePlace | undefined> {
  const socket = choice.socket && resolve(cwd, choice.socket);
  const asked = choice.application?.toLowerCase() ?? (socket && "tmux");
  const known = [await boundPlace(desk, seat, env), await ownPlace(env)].find(
    (place) => place && (!asked || place.application === asked) && (!socket || place.socket === socket),
  );
  if ([choice.application, choice.session, choice.socket].every((given) => given === undefined)) return known;

  const application = asked ?? known?.application ?? readSettings(desk).application ?? "herdr";
  if (application !== "tmux" && application !== "herdr") {
    throw new UsageError(`Deskmoot opens panes in tmux and herdr, not in ${application}.`);
  }
  if (socket && application !== "tmux") throw new UsageError("--socket is for tmux, not herdr.");

  const session = choice.session ?? known?.session;
  if (!session) throw new UsageError("Missing --session.", { hint: `Name the ${application} session.` });
  return { application, session, socket: socket ?? known?.socket };
}

async function boundPlace(desk: Store, seat: Seat, env: NodeJS.ProcessEnv): Promise<PanePlace | undefined> {
  const seen = await observePane(desk, seat, env);
  if (!seat.runtime || !("pane" in seen)) return undefined;

  const { application, tmux_server } = seat.runtime;
  if (application === "tmux") return tmuxPlace(tmux_server?.socket, seen.pane, env);
  return herdrPlace(herdrBinding(desk, seat)?.session);
}

async function ownPlace(env: NodeJS.ProcessEnv): Promise<PanePlace | undefined> {
  const socket = inheritedSocket(env);
  return socket && env.TMUX_PANE ? tmuxPlace(socket, env.TMUX_PANE, env) : herdrPlace(env.HERDR_SESSION);
}

function herdrPlace(session: string | undefined): PanePlace | undefined {
  return session ? { application: "herdr", session } : undefined;
}

async function tmuxPlace(
  socket: string | undefined,
  pane: string,
  env: NodeJS.ProcessEnv,
): Promise<PanePlace | undefined> {
  const [row] = await tmuxAt(socket, env).rows(["display-message", "-p", "-t", pane], ["session_name"]);
  return row?.session_name ? { application: "tmux", session: row.session_name, socket } : undefined;
}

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
      ? foregroundOf(await readPane(tmuxAt(socket, env), pane))?.agent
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
  await shell.type(commandLine("sh", script));

  const giveUpAt = Date.now() + START_DEADLINE_MS;
  while (Date.now() < giveUpAt) {
    await sleep(POLL_MS);
    if (findLiveAgent(desk, plan.seat, plan.cwd)) return;
  }
  throw new Refusal("not-started", `${plan.agent} did not start in pane ${shell.binding.pane}.`, {
    hint: "Look at that pane for the cause.",
  });
}

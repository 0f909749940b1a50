import { chmodSync, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { interactiveArgv, isInteractive } from "../../agents/adapters.ts";
import { type ModelChoice, requirePlainChoice } from "../../agents/arguments.ts";
import { Refusal } from "../../base/refusal.ts";
import { commandLine, shellWord } from "../../base/shell-word.ts";
import { findRegistration } from "../../desk/registered-agents.ts";
import type { Seat } from "../../desk/seats/seat.ts";
import { isLive, listTasks } from "../../desk/tasks/task.ts";
import { type AvailableAgent, availableAgents, requireAgent } from "../../engine/agent-jobs/agents.ts";
import type { Context } from "../../engine/context.ts";
import { choiceForSeat } from "../../integrations/jev/agent-choice.ts";
import type { AgentChoice } from "../../integrations/jev/flow.ts";
import type { Store } from "../../store/store.ts";
import { writeWhole } from "../../store/write.ts";
import { wiringFor } from "./wiring/agents.ts";

export interface LaunchPlan {
  seat: string;
  agent: string;
  choice?: AgentChoice;
  cwd: string;
  argv: string[];
  /** Added to the terminal's own. */
  env: Record<string, string>;
  /** A folder that goes first on PATH. */
  bin: string;
  wake: "host" | "native";
  warnings: string[];
}

/** With a `session` the agent goes on with it, and waits for a person. */
export function planLaunch(
  context: Context,
  desk: Store,
  seat: Seat,
  agent: AvailableAgent,
  resumed: ModelChoice & { session?: string; prompt?: string } = {},
): LaunchPlan {
  const { address, worktree } = seat;
  const { name, program, args, adapter, registration } = agent;
  requireInteractive(agent);
  if (!existsSync(worktree)) {
    throw new Refusal("no-worktree", `The worktree of ${address} is missing: ${worktree}`, {
      hint: "deskmoot doctor",
    });
  }

  const { session, model = registration?.model, effort = registration?.effort } = resumed;
  requirePlainChoice({ model, effort });

  const { selfCommand, env } = context;
  const scratch = launchFolder(desk, address);
  const wiring = wiringFor(adapter.runtime, { selfCommand, root: desk.root, seat: address, scratch, env });
  // Pi's extension opens the conversation by itself.
  const prompt = resumed.prompt ?? (session || adapter.runtime === "pi" ? undefined : openingPrompt(address));
  const request = { executable: program, args, model, effort, session, wiring: wiring.args, prompt };

  return {
    seat: address,
    agent: name,
    cwd: worktree,
    argv: interactiveArgv(adapter.runtime, request),
    env: {
      ...wiring.env,
      ...(session && { DESKMOOT_TAKEOVER: "1", ...adapter.interactive?.findSessions?.(env, worktree) }),
    },
    bin: offerCommand(scratch, selfCommand),
    wake: wiring.wake,
    warnings: wiring.lacks
      ? [`${name} will have no ${wiring.lacks} until you run: deskmoot setup ${adapter.runtime}`]
      : [],
  };
}

/** The agent is told to run `deskmoot`, which need not be on the PATH of its pane. Gives the folder. */
function offerCommand(scratch: string, selfCommand: string[]): string {
  const file = join(scratch, "bin", "deskmoot");
  writeWhole(file, `#!/bin/sh\nexec ${commandLine(...selfCommand)} "$@"\n`);
  chmodSync(file, 0o755);
  return dirname(file);
}

export function launchFolder(desk: Store, address: string): string {
  return desk.local("launches", encodeURIComponent(address));
}

/** The plan as one line for a POSIX shell. */
export function shellLine({ cwd, bin, env, argv }: LaunchPlan, before: string[] = []): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${shellWord(value)}`);
  return [
    `cd ${shellWord(cwd)} &&`,
    `PATH=${shellWord(bin)}:"$PATH"`,
    ...variables,
    ...before,
    commandLine(...argv),
  ].join(" ");
}

function requireInteractive({ name, adapter }: AvailableAgent): void {
  if (isInteractive(adapter.runtime)) return;
  throw new Refusal("not-interactive", `Agent ${name} (${adapter.runtime}) only runs headless.`, {
    hint: "Launch Claude Code, Codex, Pi, Gemini CLI or OpenCode: deskmoot seat launch <address> --agent <name>",
  });
}

function openingPrompt(address: string): string {
  return `You hold the Deskmoot seat ${address}. Go on with its work, from its tasks, handover and mail. If you were not shown those, run: deskmoot open ${address}`;
}

/** The one named, else the one that last sat in the seat, else its own, else the weakest that will do. */
export async function chooseAgent(
  desk: Store,
  seat: Seat,
  name: string | undefined,
  env: NodeJS.ProcessEnv,
): Promise<{ agent: AvailableAgent; choice?: AgentChoice }> {
  const wanted = { action: "implement", project: seat.project };
  if (name !== undefined) return { agent: requireAgent(desk, name, env, wanted) };

  // What Jev chose was for the tasks of that day.
  const last = seat.runtime?.chosen_by === "jev" ? undefined : seat.runtime?.model;
  if (last && findRegistration(desk, last)) return { agent: requireAgent(desk, last, env, wanted) };

  const available = availableAgents(desk, env);
  const able = available.filter(({ adapter }) => isInteractive(adapter.runtime));
  const named = (id: string | undefined) => able.find((agent) => agent.name === id);
  const own = named(last) ?? named(seat.agent);
  if (own) return { agent: own };

  const ids = able.map((agent) => agent.name);
  const choice = await choiceForSeat(desk, ids, seat, () => openTasksOf(desk, seat), env);
  return { agent: named(choice.agent) ?? available[0], choice };
}

function openTasksOf(desk: Store, { project, address }: Seat): string[] {
  return listTasks(desk, project)
    .rows.filter(isLive)
    .filter(({ assignee, coordinator }) => assignee === address || coordinator === address)
    .map(({ id }) => id);
}

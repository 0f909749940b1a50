import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { AGENT_NAMES, AGENTS } from "./agents.ts";
import { type AgentWiring, type WiredSession, seatVariables, type Wiring } from "./wiring.ts";

/** The MCP server and hooks for one interactive session. It writes only in `session.scratch`. */
export function wiringFor(runtime: string, session: WiredSession): Wiring {
  const name = AGENT_NAMES.find((each) => each === runtime);
  if (!name) return { args: [], env: seatVariables(session), wake: "host" };

  const { lacks, env, ...wiring } = AGENTS[name].session(session);
  const stillLacks = lacks && !isSetUp(AGENTS[name], session) ? lacks : undefined;
  return { ...wiring, env: { ...seatVariables(session), ...env }, lacks: stillLacks };
}

function isSetUp({ additions }: AgentWiring, { selfCommand, env }: WiredSession): boolean {
  return additions({ selfCommand, env, home: env.HOME || homedir() }).every(({ file }) => existsSync(file));
}

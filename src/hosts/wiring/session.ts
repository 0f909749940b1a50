import { AGENT_NAMES, AGENTS } from "./agents.ts";
import { type Session, seatVariables, type Wiring } from "./wiring.ts";

/** The MCP server and hooks for one interactive session. It writes only in `session.scratch`. */
export function wiringFor(runtime: string, session: Session): Wiring {
  const name = AGENT_NAMES.find((each) => each === runtime);
  const wiring: Wiring = name ? AGENTS[name].session(session) : { args: [], env: {}, wake: "host" };
  return { ...wiring, env: { ...seatVariables(session), ...wiring.env } };
}

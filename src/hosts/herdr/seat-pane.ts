import { readSettings } from "../../desk/settings.ts";
import { Refusal } from "../../store/refusal.ts";
import type { Store } from "../../store/store.ts";
import { ASKING, NO_AGENT, type SeatPane, WORKING } from "../seat-pane.ts";
import { herdrClient } from "./client.ts";

const DEADLINE_MS = 3000;

export function openHerdrPane(
  desk: Store,
  address: string | { session: string; pane: string },
  env: NodeJS.ProcessEnv,
): SeatPane {
  const { session, pane: id } =
    typeof address === "string" ? { session: readSettings(desk).herdr_session, pane: address } : address;
  if (!session) throw new Refusal("no-pane", `Its binding does not say which Herdr session holds ${id}.`);
  const herdr = herdrClient(session, env, { timeoutMs: DEADLINE_MS });

  async function read() {
    const pane = await herdr.findPane(id);
    if (!pane) throw new Refusal("no-pane", `The Herdr session ${session} has no pane ${id}.`);
    return pane;
  }

  return {
    id,

    async agent() {
      const { agent, agent_status } = await read();
      return agent ? { agent, isIdle: agent_status === "idle" || agent_status === "done" } : undefined;
    },

    async submit(line) {
      const { agent, agent_status } = await read();
      if (!agent) return NO_AGENT;
      if (agent_status === "blocked") return ASKING;
      if (agent_status === "working") return WORKING;
      if (agent_status === "unknown") return "Herdr cannot tell what its agent is doing.";

      await herdr.promptAgent(id, line);
      return undefined;
    },
  };
}

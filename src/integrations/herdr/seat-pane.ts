import { isDeepStrictEqual } from "node:util";
import { listSeats, type Seat } from "../../desk/seats/seat.ts";
import {
  ASKING,
  NO_AGENT_IN_PANE,
  noPane,
  type SeatPane,
  UNKNOWN,
  WORKING,
} from "../../features/live-seats/seat-pane.ts";
import type { Store } from "../../store/store.ts";
import { herdrBinding } from "./binding.ts";
import { herdrClient } from "./client.ts";
import { isIdle } from "./replies.ts";

const DEADLINE_MS = 3000;

/** A Herdr pane bears no mark of its seat, so it belongs to the one that was bound to it last. */
export function openBoundHerdrPane(desk: Store, seat: Seat, env: NodeJS.ProcessEnv): SeatPane {
  const binding = herdrBinding(desk, seat);
  if (!binding) throw noPane("Its binding does not say which Herdr session holds its pane.");

  const boundAt = ({ runtime }: Seat): string => runtime?.attached_at ?? "";
  const successor = listSeats(desk)
    .rows.filter((other) => other.runtime?.application === "herdr" && boundAt(other) > boundAt(seat))
    .find((other) => other.address !== seat.address && isDeepStrictEqual(herdrBinding(desk, other), binding));
  if (successor) throw noPane(`The pane ${binding.pane} now belongs to ${successor.address}.`);
  return openHerdrPane(binding, env);
}

export function openHerdrPane(
  { session, pane: id }: { session: string; pane: string },
  env: NodeJS.ProcessEnv,
): SeatPane {
  const herdr = herdrClient(session, env, { timeoutMs: DEADLINE_MS });

  async function read() {
    const pane = await herdr.findPane(id);
    if (!pane) throw noPane(`The Herdr session ${session} has no pane ${id}.`);
    return pane;
  }

  return {
    id,

    async agent() {
      const pane = await read();
      return pane.agent ? { agent: pane.agent, isIdle: isIdle(pane) } : undefined;
    },

    async submit(line) {
      const { agent, agent_status } = await read();
      if (!agent) return NO_AGENT_IN_PANE;
      if (agent_status === "blocked") return ASKING;
      if (agent_status === "working") return WORKING;
      if (agent_status === "unknown") return UNKNOWN;

      await herdr.promptAgent(id, line);
      return undefined;
    },
  };
}

import { isInteractive } from "../../agents/interactive.ts";
import type { Seat } from "../../desk/seat.ts";
import type { AvailableAgent } from "../../jobs/roster.ts";

/** The agent for a seat when none is named: the one that last sat in it, else its own, else the strongest. */
export function chooseAgent(seat: Seat, candidates: AvailableAgent[]): AvailableAgent | undefined {
  const able = candidates.filter(({ adapter }) => isInteractive(adapter.runtime));
  const named = (name: string | undefined) => able.find((agent) => agent.name === name);
  return named(seat.runtime?.model) ?? named(seat.agent) ?? able[0];
}

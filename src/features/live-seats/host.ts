import { Refusal } from "../../base/refusal.ts";
import { findSeat, type Seat } from "../../desk/seats/seat.ts";
import { openBoundHerdrPane } from "../../integrations/herdr/host.ts";
import { noPane, type PaneAgent, type SeatPane } from "../../process/pane-host.ts";
import type { Store } from "../../store/store.ts";
import { unsentTextOf } from "./tmux/screen.ts";
import { openTmuxPane } from "./tmux/seat-pane.ts";

type PaneState =
  /** It has no pane in its application. */
  | { state: "unbound" }
  /** The host is dead or hung, or cannot be asked. */
  | { state: "unreachable"; reason: string }
  /** The pane is closed, or no longer this seat's. */
  | { state: "gone"; reason: string }
  | { state: "shell"; pane: string }
  | ({ state: "agent"; pane: string } & PaneAgent);

/** Refuses with `no-pane` where the binding can name none. */
export function openPane(desk: Store, seat: Seat, env: NodeJS.ProcessEnv): SeatPane | undefined {
  const application = seat.runtime?.application ?? "";
  const address = seat.runtime?.addresses[application];
  if (address === undefined) return undefined;

  if (application === "herdr") return openBoundHerdrPane(desk, seat, env, unsentTextOf);
  if (application === "tmux" && typeof address === "string") return openTmuxPane(desk, seat, address, env);
  throw noPane(`Deskmoot cannot reach a pane of ${application}.`);
}

/** What is in the seat's bound pane. It changes nothing, and a host's trouble is a state, not an error. */
export async function observePane(desk: Store, seat: Seat, env = process.env): Promise<PaneState> {
  try {
    const pane = openPane(desk, seat, env);
    if (!pane) return { state: "unbound" };

    const agent = await pane.agent();
    return agent ? { state: "agent", pane: pane.id, ...agent } : { state: "shell", pane: pane.id };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { state: error.code === "no-pane" ? "gone" : "unreachable", reason: error.message };
  }
}

/** Describes the agent in the seat's pane. A host that cannot be asked names none. */
export async function agentInPane(
  desk: Store,
  address: string,
  env: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  const seat = findSeat(desk, address);
  const seen = seat && (await observePane(desk, seat, env));
  return seen?.state === "agent" ? `${seen.agent} (pane ${seen.pane})` : undefined;
}

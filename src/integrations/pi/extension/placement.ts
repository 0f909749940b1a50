import { readSeat, type Seat } from "../../../desk/seats/seat.ts";
import { readSettings } from "../../../desk/settings.ts";
import { paneIdHere } from "../../../features/live-seats/tmux/client.ts";
import { consumes, findBoundReceipt, findReplacementRequest } from "../records.ts";
import type { SeatSession } from "./api.ts";

const LAUNCH_PATIENCE_SECONDS = 60;

interface Pane {
  pane?: string;
  session?: string;
}

export function herdrPane(env: NodeJS.ProcessEnv): Pane {
  const pane = env.HERDR_PANE_ID || env.ATDD_FLOW_HERDR_PANE;
  // Herdr names every session but its default one.
  return pane ? { pane, session: env.HERDR_SESSION || env.ATDD_FLOW_HERDR_SESSION || "default" } : {};
}

/** A launch wants to see its Pi idle before it binds the seat, so that Pi starts nothing until then. */
export function awaitsLaunch({ desk, address, session, env }: SeatSession): boolean {
  if (env.ATDD_FLOW_PI_SESSION !== session.id) return false;

  const receipt = findBoundReceipt(desk, readSeat(desk, address));
  if (receipt?.pi_session !== session.id) return true;

  // A resumed session still has its last launch's receipt, and keeps it if a person restarted Pi by hand.
  return Date.parse(receipt.created_at) < performance.timeOrigin && !isLaunchOverdue();
}

export function isLaunchOverdue(): boolean {
  return process.uptime() > LAUNCH_PATIENCE_SECONDS;
}

/** Why the seat's mail is not for this Pi, if it is not. */
export function boundElsewhere({ desk, address, env }: SeatSession): string | undefined {
  const elsewhere = otherPane(readSeat(desk, address), env, readSettings(desk).herdr_session);
  if (elsewhere === undefined) return undefined;
  return `${address} is bound to ${elsewhere}. To get its mail here: deskmoot attach ${address} --wake native`;
}

/** The seat's pane, if it has one and this Pi runs in another. */
export function otherPane(
  { runtime }: Pick<Seat, "runtime">,
  env: NodeJS.ProcessEnv,
  deskSession?: string,
): string | undefined {
  const stored = runtime?.addresses[runtime.application];
  const herdr = herdrPane(env);
  if (!runtime || !stored || !(herdr.pane || env.TMUX_PANE)) return undefined;

  const { pane, session } = typeof stored === "string" ? { pane: stored, session: deskSession } : stored;
  const socket = runtime.tmux_server?.socket;
  const isHere =
    runtime.application === "tmux"
      ? env.TMUX_PANE &&
        (!socket || env.TMUX?.startsWith(`${socket},`)) &&
        paneIdHere(pane, env) === env.TMUX_PANE
      : pane === herdr.pane && (!session || session === herdr.session);
  return isHere ? undefined : `${runtime.application} pane ${pane}`;
}

/** A successor may go on with the very session that was to leave, and its receipt then says so. */
export function isReplaced({ desk, address, session }: SeatSession): boolean {
  const request = findReplacementRequest(desk, address);
  if (request?.source.pi_session !== session.id) return false;

  const receipt = findBoundReceipt(desk, readSeat(desk, address));
  return !(receipt?.pi_session === session.id && consumes(receipt, request));
}

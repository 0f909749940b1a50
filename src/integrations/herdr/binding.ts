import type { Seat } from "../../desk/seats/seat.ts";
import { readSettings } from "../../desk/settings.ts";
import type { Store } from "../../store/store.ts";

/** A bare pane id is in the Desk's `herdr_session`, and without one it names no pane. */
export function herdrBinding(desk: Store, seat: Seat): { session: string; pane: string } | undefined {
  const address = seat.runtime?.addresses.herdr;
  if (typeof address !== "string") return address;

  const session = readSettings(desk).herdr_session;
  return session ? { session, pane: address } : undefined;
}

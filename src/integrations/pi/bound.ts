import type { Seat } from "../../desk/seats/seat.ts";
import type { Store } from "../../store/store.ts";
import { herdrBinding } from "../herdr/binding.ts";
import type { PiSource } from "./tuple.ts";

/** Where the seat's record says that its Pi is. */
export function boundSource(desk: Store, seat: Seat): Partial<PiSource> {
  const { application, pi_session, pi_session_path } = seat.runtime ?? {};
  const binding = application === "herdr" ? herdrBinding(desk, seat) : undefined;
  return { pi_session, pi_session_path, herdr_session: binding?.session, pane: binding?.pane };
}

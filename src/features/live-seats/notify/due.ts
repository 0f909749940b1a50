import { type Pending, pendingMail } from "../../../desk/mail/queue.ts";
import type { Seat } from "../../../desk/seats/seat.ts";
import type { Store } from "../../../store/store.ts";
import { type Notices, readNotices } from "./record.ts";

const MOST_WAKES = 20;
const WINDOW_MS = 60 * 60 * 1000;

export const BOUND_REACHED = `A thread wakes a seat at most ${MOST_WAKES} times an hour.`;

/** Whether the seat has a pane, and has not said that it watches its queue itself. */
export function wakesByHost({ runtime, retired }: Seat): boolean {
  return !retired && runtime?.wake !== "native" && runtime?.addresses[runtime.application] !== undefined;
}

export function wakesLeft({ wakes }: Pick<Notices, "wakes">, thread: string): number {
  return MOST_WAKES - wakes.filter((wake) => wake.thread === thread && isRecent(wake)).length;
}

/** The pending mail that the seat has not been told of: `due` now, or `held` by its thread's bound. */
export function readUntold(desk: Store, seat: Seat): { notices: Notices; due: Pending[]; held: Pending[] } {
  const stored = readNotices(desk, seat.address);
  const pending = wakesByHost(seat) ? pendingMail(desk, seat.address) : [];
  const { attached_at } = seat.runtime ?? {};

  const current = stored.attached_at === attached_at ? stored : { attached_at, told: [], wakes: [] };
  const told = new Set(current.told);
  const notices = {
    ...current,
    told: pending.map(({ message }) => message).filter((id) => told.has(id)),
    wakes: current.wakes.filter(isRecent),
  };

  const untold = pending.filter(({ message }) => !told.has(message));
  const mayWake = ({ thread }: Pending): boolean => wakesLeft(notices, thread) > 0;
  return { notices, due: untold.filter(mayWake), held: untold.filter((mail) => !mayWake(mail)) };
}

export function isRecent({ at }: { at: string }): boolean {
  return Date.now() - Date.parse(at) < WINDOW_MS;
}

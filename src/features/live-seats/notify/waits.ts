import { findSeat } from "../../../desk/seats/seat.ts";
import { isLocked } from "../../../store/lock.ts";
import type { Store } from "../../../store/store.ts";
import { BOUND_REACHED, readUntold } from "./due.ts";
import { notifierLock } from "./record.ts";

/** Pending mail that a seat's pane has not been told of. */
export interface UnannouncedMail {
  messages: number;
  reason: string;
  /** Whether a process is still trying. */
  retrying: boolean;
  /** Whether only the bound on wakes holds it back. */
  bounded: boolean;
}

export function findWait(desk: Store, address: string): UnannouncedMail | undefined {
  const seat = findSeat(desk, address);
  if (!seat) return undefined;

  const { notices, due, held } = readUntold(desk, seat);
  const messages = due.length + held.length;
  if (messages === 0) return undefined;
  if (due.length === 0) return { messages, reason: BOUND_REACHED, retrying: false, bounded: true };

  const reason = notices.obstacle ?? "The notice has not been typed yet.";
  return { messages, reason, retrying: isLocked(notifierLock(desk, address)), bounded: false };
}

import { compareAge } from "../../base/collections.ts";
import { type Message, readMessages } from "../../desk/mail/message.ts";
import { answeredBy } from "../../desk/mail/owed.ts";
import { type Pending, pendingMail } from "../../desk/mail/queue.ts";
import { findTask, type Task } from "../../desk/tasks/task.ts";
import type { Store } from "../../store/store.ts";
import { resultCommand } from "./debts.ts";
import { type NextMove, nextMove } from "./next-move.ts";
import { readSeatStatus, type SeatStatus } from "./seat-status.ts";
import { isOpen } from "./task-summary.ts";
import { type Fault, spared, unreadableConcern } from "./unreadable.ts";

export interface UnansweredMail {
  thread: string;
  message: Message;
  /** The command that posts the result, if one is owed. */
  reply: string | null;
}

/** All that an agent needs to take a seat over. */
export interface SeatPage extends SeatStatus {
  /** Its own open tasks, whole. */
  assigned: Task[];
  mail: UnansweredMail[];
  next: NextMove;
}

export function readSeatPage(desk: Store, address: string): SeatPage {
  const status = readSeatStatus(desk, address);
  const assigned = status.tasks
    .filter((task) => isOpen(task) && task.assignee === address)
    .flatMap(({ project, id }) => findTask(desk, project, id) ?? []);

  const faults: Fault[] = [];
  const queue = `.atdd-flow/pi-inbox/${encodeURIComponent(address)}`;
  const unread = spared(faults, queue, () => unansweredPending(desk, address)) ?? [];
  const places = new Map([...unread, ...status.owes].map((place) => [place.message, place]));
  const replies = new Map(status.owes.map((debt) => [debt.message, resultCommand(debt)]));
  const mail = readMessages(desk, [...places.values()].sort(compareAge)).rows;

  return {
    ...status,
    attention: [...status.attention, ...faults.map((fault) => unreadableConcern(desk, fault))],
    assigned,
    mail: mail.map((each) => ({ ...each, reply: replies.get(each.message.id) ?? null })),
    next: nextMove(status, { hasUnread: unread.length > 0 }),
  };
}

/** A seat may answer a request that it saw here, and never took from its queue. */
function unansweredPending(desk: Store, address: string): Pending[] {
  const pending = pendingMail(desk, address);
  if (pending.length === 0) return pending;

  const answered = answeredBy(desk, address);
  return pending.filter(({ message }) => !answered.has(message));
}

import { compareAge } from "../../base/collections.ts";
import { shellWord } from "../../base/shell-word.ts";
import { type Message, readMessages } from "../../desk/mail/message.ts";
import { answeredBy } from "../../desk/mail/owed.ts";
import { type Pending, pendingMail } from "../../desk/mail/queue.ts";
import { findTask, type Task, taskName } from "../../desk/tasks/task.ts";
import type { Store } from "../../store/store.ts";
import { type Fault, readOrNoteFault, unreadableConcern } from "./attention.ts";
import { resultCommand } from "./mail.ts";
import { readSeatStatus, type SeatStatus } from "./seat-status.ts";
import { isOpenTask, type TaskSummary, taskWords } from "./task-summary.ts";

interface NextMove {
  reason: string;
  command: string;
}

/** Work that is begun goes before work that is not. */
const URGENCY: TaskSummary["status"][] = ["review", "in_progress", "todo"];

/** The one command that this seat's agent should run now. */
function nextMove(
  { address, seat, tasks, owes }: SeatStatus,
  { hasUnread }: { hasUnread: boolean },
): NextMove {
  if (seat?.retired)
    return { reason: "This seat is retired, and takes no more work.", command: "deskmoot status" };

  const [step] = URGENCY.flatMap((status) =>
    tasks.flatMap((task) => {
      const isOurs = task.status === status && task.next?.actor === address && !task.blocker;
      return isOurs && task.next ? [{ reason: stepReason(task), command: task.next.command }] : [];
    }),
  );
  // A request for a result is mostly a request for the work, so the work comes first.
  if (step) return step;

  if (hasUnread) return { reason: "Mail has come.", command: `deskmoot inbox ${shellWord(address)}` };

  const [debt] = owes;
  if (debt) return { reason: `${debt.from} waits for a result.`, command: resultCommand(debt) };

  const blocked = tasks.find((task) => isOpenTask(task) && task.blocker && task.next?.actor === address);
  if (blocked?.next) {
    return {
      reason: `${taskName(blocked)} is blocked. Once that is resolved:`,
      command: blocked.next.command,
    };
  }
  return {
    reason: "No step is yours now. Wait for mail.",
    command: `deskmoot inbox ${shellWord(address)} --wait`,
  };
}

function stepReason(task: TaskSummary): string {
  const name = taskName(task);
  if (task.status === "todo") return `${name} is ready.`;
  if (task.status === "in_progress") return `${name} is in progress. Finish its work, then:`;
  return `${name} is in review. Read deskmoot status task ${taskWords(task)}, and if it is right:`;
}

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
    .filter((task) => isOpenTask(task) && task.assignee === address)
    .flatMap(({ project, id }) => findTask(desk, project, id) ?? []);

  const faults: Fault[] = [];
  const queue = `.atdd-flow/pi-inbox/${encodeURIComponent(address)}`;
  const unread = readOrNoteFault(faults, queue, () => unansweredPending(desk, address)) ?? [];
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

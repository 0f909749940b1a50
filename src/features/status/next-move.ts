import { shellWord } from "../../base/shell-word.ts";
import { taskName } from "../../desk/tasks/task.ts";
import { resultCommand } from "./debts.ts";
import { taskWords } from "./next-step.ts";
import type { SeatStatus } from "./seat-status.ts";
import { isOpen, type TaskSummary } from "./task-summary.ts";

export interface NextMove {
  reason: string;
  command: string;
}

/** Work that is begun goes before work that is not. */
const URGENCY: TaskSummary["status"][] = ["review", "in_progress", "todo"];

/** The one command that this seat's agent should run now. */
export function nextMove(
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

  const blocked = tasks.find((task) => isOpen(task) && task.blocker && task.next?.actor === address);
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

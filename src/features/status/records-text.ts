import { facts, indented, section, sections, type View } from "../../base/view.ts";
import { cut } from "../../base/wording.ts";
import type { Thread } from "../../desk/mail/thread.ts";
import type { Checkpoint } from "../../desk/seats/checkpoint.ts";
import type { Seat } from "../../desk/seats/seat.ts";
import { type Task, taskName, taskStatusOf } from "../../desk/tasks/task.ts";
import { waitText } from "./mail.ts";
import type { readSeatPage, UnansweredMail } from "./seat-page.ts";
import type { SeatStatus } from "./seat-status.ts";
import { isOpenTask, type TaskSummary } from "./task-summary.ts";

export function taskCells(task: TaskSummary, view: View): string[] {
  const proof = `proof:${task.proven}/${task.criteria}`;
  const seat = task.solo ? "" : (task.assignee ?? "unassigned");
  return [taskName(task), task.status, proof, seat, view.oneLine(task.title, 72)];
}

export function tasksSection(heading: string, tasks: TaskSummary[], view: View): string {
  return section(heading, view.columns(tasks.map((task) => taskCells(task, view))), view);
}

export function seatsSection(seats: Seat[], view: View): string {
  const rows = seats.map((seat) => [seat.address, seat.retired ? "retired" : seat.role, seat.branch]);
  return section("Seats", view.columns(rows), view);
}

export function threadsSection(threads: Thread[], view: View): string {
  const rows = threads.map(({ id, state, subject }) => [id, state, view.oneLine(subject, 72)]);
  return section("Threads", view.columns(rows), view);
}

export function briefText(task: Task, view: View, isSolo = false): string {
  const { coordinator, assignee, source, blocker, governed_base: base } = task;
  const standing = {
    status: taskStatusOf(task),
    ...(isSolo ? {} : { coordinator, assignee }),
    source,
    "depends on": task.depends_on?.join(", "),
    blocker,
    "returns to": base && `${base.branch}, from ${base.commit}`,
    priority: task.immediate_dispatch?.priority,
    "may change": task.immediate_dispatch?.mutation_boundary,
  };
  const criteria = task.done_when.map(({ text, proof }, index) => {
    const line = `${index + 1}. [${proof?.trim() ? "x" : " "}] ${view.oneLine(text)}`;
    return proof?.trim() ? `${line}\n       proof: ${view.oneLine(proof)}` : line;
  });

  const body = [facts(standing, view), task.body?.trim(), criteria.join("\n")].filter(Boolean).join("\n\n");
  return section(`Task ${taskName(task)}: ${view.oneLine(task.title)}`, body, view);
}

/** `shown` are the hints that the page has already. */
export function checkpointSection(checkpoint: Checkpoint | null, view: View, shown: string[] = []): string {
  if (!checkpoint) return "";

  const { status, updated_at, summary, next_action, references = [] } = checkpoint;
  const next = !shown.includes(next_action) && `Next: ${next_action}`;
  const lines = [summary, next, references.length > 0 && `See: ${references.join(", ")}`];
  return section(`Checkpoint: ${status}, ${updated_at}`, lines.filter(Boolean).join("\n"), view);
}

export function seatSection(
  { address, seat, unprojected, activity, mail_wait }: SeatStatus,
  view: View,
): string {
  const { runtime, retired } = seat ?? {};
  const values = {
    role: seat?.role ?? "none on record",
    purpose: seat?.purpose,
    branch: seat?.branch,
    worktree: seat?.worktree,
    agent: runtime?.model ?? seat?.agent,
    host: runtime && `${runtime.application}, wake: ${runtime.wake ?? "host"}`,
    activity:
      activity &&
      `${activity.state}: Pi with ${activity.model}, process ${activity.pid}, heartbeat ${activity.heartbeat_at}`,
    mail: mail_wait && waitText(mail_wait),
    unprojected,
    retired: retired && `${retired.completed_at}: ${retired.summary}`,
  };
  return section(`Seat ${address}`, facts(values, view), view);
}

export function awaitedSection({ awaits }: SeatStatus, view: View): string {
  const rows = awaits.map(({ owed_by, message, subject }) => [owed_by, message, view.oneLine(subject, 72)]);
  return section("Results awaited from others", view.columns(rows), view);
}

const LONGEST_BODY = 2000;

export function seatPageText(page: Awaited<ReturnType<typeof readSeatPage>>, view: View): string {
  const { address, handover, next } = page;
  const coordinated = page.tasks.filter((task) => isOpenTask(task) && task.assignee !== address);
  const finished = page.tasks.filter((task) => !isOpenTask(task) && task.assignee === address);
  const unreadable = page.attention.filter(({ kind }) => kind === "unreadable");

  return sections([
    seatSection(page, view),
    section("Unreadable", unreadable.map(({ subject, reason }) => `${subject}: ${reason}`).join("\n"), view),
    ...page.assigned.map((task) => briefText(task, view)),
    tasksSection("Tasks that this seat coordinates", coordinated, view),
    tasksSection("Past tasks", finished, view),
    checkpointSection(page.checkpoint, view),
    section(`Handover, recorded ${handover?.recorded_at}`, handover?.text.replaceAll("\r\n", "\n"), view),
    section("Unanswered mail", page.mail.map((mail) => mailText(mail, view)).join("\n"), view),
    awaitedSection(page, view),
    threadsSection(page.threads, view),
    section("Next", `${next.reason}\n${view.command(next.command)}`, view),
  ]);
}

function mailText({ message, reply }: UnansweredMail, view: View): string {
  const isCut = message.body.length > LONGEST_BODY;
  const lines = [
    cut(message.body, LONGEST_BODY, "").trim(),
    isCut && `… the rest: ${view.command(`deskmoot message read ${message.id}`)}`,
    reply && view.command(reply),
  ];
  const heading = `${message.id}  from ${message.from}  ${reply ? "expects a result" : "unread"}`;
  return `${heading}\n${indented(lines.filter(Boolean).join("\n"))}`;
}

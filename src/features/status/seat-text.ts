import { facts, indented, section, sections, type View } from "../../base/view.ts";
import { cut } from "../../base/wording.ts";
import { waitText } from "./mail.ts";
import { briefText, checkpointSection, tasksSection, threadsSection } from "./records-text.ts";
import type { readSeatPage, UnansweredMail } from "./seat-page.ts";
import type { SeatStatus } from "./seat-status.ts";
import { isOpenTask } from "./task-summary.ts";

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
    section("Next", `${next.reason}\n${view.cyan(next.command)}`, view),
  ]);
}

function mailText({ message, reply }: UnansweredMail, view: View): string {
  const isCut = message.body.length > LONGEST_BODY;
  const lines = [
    cut(message.body, LONGEST_BODY, "").trim(),
    isCut && `… the rest: ${view.cyan(`deskmoot message read ${message.id}`)}`,
    reply && view.cyan(reply),
  ];
  const heading = `${message.id}  from ${message.from}  ${reply ? "expects a result" : "unread"}`;
  return `${heading}\n${indented(lines.filter(Boolean).join("\n"))}`;
}

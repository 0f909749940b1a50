import { indented, section, sections, type View } from "../base/view.ts";
import { cut } from "../base/wording.ts";
import { resolveAddress } from "../desk/seats/address.ts";
import {
  briefText,
  checkpointSection,
  tasksSection,
  threadsSection,
} from "../features/status/records-text.ts";
import { readSeatPage, type UnansweredMail } from "../features/status/seat-page.ts";
import { awaitedSection, seatSection } from "../features/status/seat-text.ts";
import { isOpen } from "../features/status/task-summary.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";

const LONGEST_BODY = 2000;

export default defineCommand({
  input: { address: field.positional("The seat") },
  details:
    "The seat, its open tasks with their briefs, its checkpoint and handover, the mail that it has not " +
    "answered, and the command to run next. It changes nothing, and marks no mail as read.",
  examples: ["deskmoot open driver.cart@shop"],

  async run({ address }, context) {
    const desk = await context.desk();
    return readSeatPage(desk, resolveAddress(desk, address));
  },

  text(page, view) {
    const { address, handover, next } = page;
    const coordinated = page.tasks.filter((task) => isOpen(task) && task.assignee !== address);
    const finished = page.tasks.filter((task) => !isOpen(task) && task.assignee === address);
    const unreadable = page.attention.filter(({ kind }) => kind === "unreadable");

    return sections([
      seatSection(page, view),
      section(
        "Unreadable",
        unreadable.map(({ subject, reason }) => `${subject}: ${reason}`).join("\n"),
        view,
      ),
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
  },
});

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

import { facts, section, sections } from "../../base/view.ts";
import { threadMessages } from "../../desk/mail/message.ts";
import { readThread } from "../../desk/mail/thread.ts";
import { unreadableConcern } from "../../features/status/attention.ts";
import { debtConcern, readDebts } from "../../features/status/mail.ts";
import { leadText } from "../../features/status/overview-text.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: { thread: field.positional("The thread's id") },
  examples: ["deskmoot status thread T-20261013T091522Z-cart-limit_7e5e12ab"],

  async run({ thread: id }, context) {
    const desk = await context.desk();
    const thread = readThread(desk, id);
    const { rows: messages, faults } = threadMessages(desk, id);
    const debts = readDebts(desk).rows.filter((debt) => debt.thread === id);

    const attention = [...debts.map(debtConcern), ...faults.map((fault) => unreadableConcern(desk, fault))];
    return { attention, thread, messages };
  },

  text({ attention, thread, messages }, view) {
    const { id, subject, state, task, participants, summary } = thread;
    const rows = messages.map(({ id, kind, from, to, body }) => [
      id,
      kind,
      `${from} -> ${[to].flat().join(", ")}`,
      view.oneLine(body, 72),
    ]);
    return sections([
      leadText({ attention, running: [] }, view, true),
      section(
        `Thread ${id}`,
        facts({ subject, state, task, with: participants.join(", "), summary }, view),
        view,
      ),
      section("Messages", view.columns(rows), view),
    ]);
  },
});

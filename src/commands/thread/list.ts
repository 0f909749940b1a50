import { aliasResolver, roleOf } from "../../desk/mail/addressees.ts";
import { owedResults } from "../../desk/mail/owed.ts";
import { listThreads } from "../../desk/mail/thread.ts";
import { taskName } from "../../desk/task.ts";
import type { Store } from "../../store/store.ts";
import { defineCommand } from "../command.ts";
import { field } from "../fields.ts";
import { warnOfFaults } from "../view/faults.ts";

type Outstanding = { message: string; owed_by: string[] }[];

export default defineCommand({
  input: {
    with: field.text("Only threads that this seat takes part in", { placeholder: "ADDRESS" }),
    task: field.taskOption("Only this task's threads"),
  },
  examples: ["deskmoot thread list", "deskmoot thread list --with driver.cart@shop"],

  async run(input, context) {
    const desk = await context.desk({ orEmpty: true });
    const owed = owedResults(desk);
    warnOfFaults(context, owed.faults);

    const outstanding = new Map<string, Outstanding>();
    for (const { thread, message, owedBy } of owed.rows) {
      if (!outstanding.has(thread)) outstanding.set(thread, []);
      outstanding.get(thread)?.push({ message, owed_by: owedBy });
    }

    const isSought = input.with === undefined ? undefined : matcherFor(desk, input.with);
    return listThreads(desk)
      .rows.filter(({ participants }) => !isSought || participants.some(isSought))
      .filter(({ task }) => !input.task || task === taskName(input.task))
      .map((thread) => ({ ...thread, outstanding: outstanding.get(thread.id) ?? [] }));
  },

  text(threads, view) {
    const lines = threads.map(({ id, state, subject, participants, outstanding }) => {
      const debtors = [...new Set(outstanding.flatMap(({ owed_by }) => owed_by))].join(",");
      const cells = [id, state, subject, participants.join(","), debtors && `owed:${debtors}`];
      return cells
        .filter(Boolean)
        .map((cell) => view.oneLine(cell))
        .join("  ");
    });
    return lines.join("\n") || "No threads.";
  },
});

function matcherFor(desk: Store, address: string): (participant: string) => boolean {
  const resolve = aliasResolver(desk);
  const seat = resolve(address);
  // An empty list must not hide a misspelt seat.
  roleOf(desk, seat);
  return (participant) => resolve(participant) === seat;
}

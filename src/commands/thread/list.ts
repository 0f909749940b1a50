import { groupBy } from "../../base/collections.ts";
import { owedResults } from "../../desk/mail/owed.ts";
import { listThreads, roleOf } from "../../desk/mail/thread.ts";
import { resolveAddress } from "../../desk/seats/address.ts";
import { readTask, taskName } from "../../desk/tasks/task.ts";
import { warnOfFaults } from "../../store/listing.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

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

    const owedIn = groupBy(owed.rows, ({ thread }) => thread);
    const outstandingIn = (id: string) =>
      (owedIn.get(id) ?? []).map(({ message, owedBy }) => ({ message, owed_by: owedBy }));

    const seat = input.with === undefined ? undefined : resolveAddress(desk, input.with);
    // An empty list must not hide a misspelt seat or task.
    if (seat !== undefined) roleOf(desk, seat);
    if (input.task) readTask(desk, input.task.project, input.task.id);

    return listThreads(desk)
      .rows.filter(({ participants }) => seat === undefined || participants.includes(seat))
      .filter(({ task }) => !input.task || task === taskName(input.task))
      .map((thread) => ({ ...thread, outstanding: outstandingIn(thread.id) }));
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

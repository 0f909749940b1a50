import { listConflicts } from "../../features/sync/conflict.ts";
import { warnOfFaults } from "../../store/listing.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: { all: field.flag("Add those that were dismissed") },
  examples: ["deskmoot conflict list"],

  async run({ all }, context) {
    const { rows, faults } = listConflicts(await context.desk({ orEmpty: true }));
    warnOfFaults(context, faults);
    return rows.filter(({ dismissed_at }) => all || !dismissed_at);
  },

  text(conflicts, view) {
    const rows = conflicts.map(({ id, file, reason, dismissed_at }) => [
      view.bold(view.oneLine(id)),
      view.oneLine(file),
      view.oneLine(dismissed_at ? `Dismissed. ${reason}` : reason),
    ]);
    return view.columns(rows) || "No conflicts.";
  },
});

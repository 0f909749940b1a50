import { section, sections } from "../../base/view.ts";
import { readConflict } from "../../features/sync/conflict.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: { id: field.positional("The conflict's id") },
  examples: ["deskmoot conflict show C-3fa81c09d2be"],
  run: async ({ id }, context) => readConflict(await context.desk(), id),

  text: ({ id, file, reason, seats, lost, dismissed_at }, view) =>
    sections([
      `${view.bold(id)}  ${file}\n${reason}`,
      seats.length > 0 ? `Seats: ${seats.join(", ")}` : "",
      ...lost.map((text) => section("Version that lost", text.trimEnd(), view)),
      dismissed_at
        ? `Dismissed at ${dismissed_at}.`
        : `When the file is as it should be: ${view.command(`deskmoot conflict dismiss ${id}`)}`,
    ]),
});

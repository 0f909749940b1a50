import { defineCommand } from "../../../commands/call/command.ts";
import { field } from "../../../commands/call/fields.ts";
import { outField, REPORT_DETAILS, saveReport } from "./save.ts";

export default defineCommand({
  input: { task: field.task(), out: outField },
  details: `Holds its brief, criteria and proof, each round, and the diff with its findings. ${REPORT_DETAILS}`,
  examples: ["deskmoot task export shop/retry-bug", "deskmoot task export shop/retry-bug --out review.html"],

  run: ({ task: { project, id }, out }, context) =>
    saveReport(context, { project, id }, out ?? `task-${project}--${id}.html`),

  text: ({ file }) => file,
});

import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { outField, REPORT_DETAILS, saveReport } from "../report/save.ts";

export default defineCommand({
  input: { task: field.task(), out: outField },
  details: `Holds its brief, criteria and proof, each round, and the diff with its findings. ${REPORT_DETAILS}`,
  examples: ["deskmoot task export shop retry-bug", "deskmoot task export shop/retry-bug --out review.html"],

  run: ({ task: { project, id }, out }, context) =>
    saveReport(context, { project, id }, out ?? `task-${project}--${id}.html`),

  text: ({ file }) => file,
});

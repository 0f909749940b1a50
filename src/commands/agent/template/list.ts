import { listTemplates } from "../../../desk/templates/templates.ts";
import { warnOfFaults } from "../../../store/listing.ts";
import { defineCommand } from "../../call/command.ts";

export default defineCommand({
  input: {},
  examples: ["deskmoot agent template list"],

  async run(_input, context) {
    const { rows, faults } = listTemplates(await context.desk({ orEmpty: true }));
    warnOfFaults(context, faults);
    return rows.map(({ text, ...template }) => template);
  },

  text: (templates, view) =>
    view.columns(
      templates.map(({ id, source, edited, description = "" }) => [
        view.bold(view.oneLine(id)),
        view.oneLine(edited ? `${source}, edited` : source),
        view.oneLine(description),
      ]),
    ),
});

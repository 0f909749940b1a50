import { sourceText } from "../../../desk/templates/install.ts";
import { readTemplate } from "../../../desk/templates/templates.ts";
import { defineCommand } from "../../call/command.ts";
import { field } from "../../call/fields.ts";

export default defineCommand({
  input: {
    id: field.positional("The template"),
    source: field.flag("Print what its source says now, without the Desk's edits"),
  },
  examples: ["deskmoot agent template show review-panel"],

  async run({ id, source }, context) {
    const desk = await context.desk({ orEmpty: true });
    const template = readTemplate(desk, id);
    return source ? { ...template, text: sourceText(desk, id) } : template;
  },

  text: ({ text }) => text.trimEnd(),
});

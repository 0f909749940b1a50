import { resolve } from "node:path";
import { addTemplate } from "../../../desk/templates/install.ts";
import { defineCommand } from "../../call/command.ts";
import { field } from "../../call/fields.ts";
import { requireFilled } from "../../call/input.ts";

export default defineCommand({
  input: {
    id: field.positional("The template's name"),
    file: field.text("The file that holds its text", { placeholder: "F", required: true }),
    description: field.text("What it is for, in a line", { placeholder: "TEXT" }),
  },
  details: "The Desk keeps a copy. After the file has changed, agent template update takes that in.",
  examples: ["deskmoot agent template add sql-review --file prompts/sql-review.md"],

  async run({ id, file, description }, context) {
    requireFilled({ file });
    return addTemplate(await context.desk({ create: true }), id, resolve(context.cwd, file), description);
  },

  text: ({ id }, view) => `Added the template ${view.oneLine(id)}.`,
});

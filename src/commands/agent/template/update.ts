import { resolve } from "node:path";
import { type TemplateChange, updateTemplate } from "../../../desk/templates/install.ts";
import { templateFile } from "../../../desk/templates/templates.ts";
import { defineCommand } from "../../call/command.ts";
import { field } from "../../call/fields.ts";
import { requireFilled } from "../../call/input.ts";

const NEWS: Record<TemplateChange, (id: string) => string> = {
  installed: (id) => `Installed ${id}. To change it, edit its \`text\`.`,
  unchanged: (id) => `${id} is up to date.`,
  updated: (id) => `Updated ${id}.`,
  merged: (id) => `Updated ${id}, and kept your edits.`,
  kept: (id) =>
    `Kept your edits of ${id}, and left out the source's changes that clash with them. To compare: deskmoot agent template show ${id} --source`,
};

export default defineCommand({
  input: {
    id: field.positional("The template"),
    file: field.text("The file to take it from, now and later", { placeholder: "F" }),
  },
  details:
    "Copies a built-in template into the Desk, or merges what its source says now into the Desk's copy. Your edits always stay.",
  examples: ["deskmoot agent template update review-panel"],

  async run({ id, file }, context) {
    requireFilled({ file });
    const desk = await context.desk({ create: true });
    const template = await updateTemplate(desk, id, file && resolve(context.cwd, file));
    return { ...template, path: desk.path(templateFile(id)) };
  },

  text: ({ id, change, path }, view) => `${NEWS[change](view.oneLine(id))}\n${view.dim(view.oneLine(path))}`,
});

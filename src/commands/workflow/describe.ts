import { safeField } from "../../base/columns.ts";
import { addDescription } from "../../desk/journal/description.ts";
import { requireLabelled } from "../../features/workflows/labels/records.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    label: field.positional("The workflow's label"),
    text: field.positional("What the work is for, in at most 300 bytes"),
  },
  examples: ['deskmoot workflow describe team/release-42 "Validate and ship release 42."'],

  async run({ label, text }, context) {
    const desk = await context.desk({ orEmpty: true });
    requireLabelled(desk, label);
    return { label, description: addDescription(desk, label, text).text };
  },

  text: ({ label, description }) => `${label}: ${safeField(description)}`,
});

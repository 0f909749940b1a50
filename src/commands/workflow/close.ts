import { addNote, CLOSING_TAG, listNotes, statusAfter } from "../../desk/journal/note.ts";
import { requireLabelled } from "../../features/workflows/labels/records.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    label: field.positional("The workflow's label"),
    reason: field.text("Why, for the journal", { placeholder: "TEXT" }),
    author: field.text("Who closes it", { placeholder: "NAME" }),
  },
  examples: ['deskmoot workflow close team/release-42 --reason "Released."'],
  details: "Sets the status to done. It stops no job, and a later note reopens the workflow.",

  async run({ label, reason, author }, context) {
    const desk = await context.desk({ orEmpty: true });
    const unended = requireLabelled(desk, label).filter(({ end }) => !end);

    if (reason || statusAfter(listNotes(desk, label).rows) !== "done") {
      const body = reason ? `${CLOSING_TAG} ${reason}` : CLOSING_TAG;
      addNote(desk, { workflow: label, author, body, status: "done" });
    }
    if (unended.length > 0) {
      context.warn(
        `Some of its work has not ended, and is not stopped: deskmoot job list --workflow ${label}`,
      );
    }
    return { label, status: "done" };
  },

  text: ({ label }) => `Closed ${label}.`,
});

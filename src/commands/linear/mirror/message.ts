import { requireMailId } from "../../../desk/mail/paths.ts";
import { defineCommand } from "../../call/command.ts";
import { field } from "../../call/fields.ts";
import { mirrorFields, runMirror, showMirrored } from "../mirror-fields.ts";

export default defineCommand({
  input: {
    task: field.task(),
    thread: field.positional("The thread's id"),
    message: field.positional("The message's id"),
    ...mirrorFields,
  },
  examples: [
    "deskmoot linear mirror message shop retry-bug T-20261010T120000Z-retry_1a2b3c4d M-20261010T122049Z-review_7e5e12ab --config linear.yaml",
  ],
  details: "The task must have been mirrored. A message has one comment, however often this is repeated.",

  run(input, context) {
    const place = { thread: requireMailId("T", input.thread), message: requireMailId("M", input.message) };
    return runMirror({ task: input.task, place }, input, context);
  },

  text: showMirrored,
});

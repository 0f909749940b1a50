import { defineCommand } from "../../call/command.ts";
import { field } from "../../call/fields.ts";
import { mirrorFields, runMirror, showMirrored } from "../mirror-fields.ts";

export default defineCommand({
  input: { task: field.task(), ...mirrorFields },
  examples: [
    "deskmoot linear mirror task shop/retry-bug --config linear.yaml",
    "deskmoot linear mirror task shop/retry-bug --config linear.yaml --apply --authorization first-pilot",
  ],
  details:
    "A task has one issue, and repeating the command updates it. Nothing in Linear ever changes the " +
    "task.",

  run: (input, context) => runMirror({ task: input.task }, input, context),

  text: showMirrored,
});

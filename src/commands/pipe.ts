import { answerOrRun } from "../features/ask/answer.ts";
import { askInTurn } from "../features/ask/start.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";
import { startFields } from "./runs/delegation-fields.ts";
import { PROMPT_BYTES } from "./runs/fields.ts";

export default defineCommand({
  input: {
    agents: field.rest("Who answers, in this order", { required: true }),
    prompt: field.longText("The question for the first; what is piped in follows it", {
      maxBytes: PROMPT_BYTES,
    }),
    ...startFields,
  },
  details:
    "Each agent gets the answer of the one before it, and only the last answer goes to stdout. A failure or an empty answer stops the chain, and resume goes on from there.",
  examples: ['deskmoot pipe claude codex --prompt "Plan the move to ES modules"'],
  run: askInTurn,
  text: answerOrRun,
});

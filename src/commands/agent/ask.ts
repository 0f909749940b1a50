import { defineCommand } from "../command.ts";
import { field } from "../fields.ts";
import { answerOrRun, askInTurn, askingFields, PROMPT_BYTES } from "./asking.ts";

export default defineCommand({
  input: {
    agent: field.positional("Who answers"),
    prompt: field.longText("The question; what is piped in follows it", {
      positional: true,
      maxBytes: PROMPT_BYTES,
    }),
    ...askingFields,
  },
  details:
    "Only the answer goes to stdout, and a failure prints nothing there. Inside a repository the agent reads a throwaway worktree of HEAD, without your uncommitted changes.",
  examples: [
    'deskmoot agent ask claude "Where are retries handled?"',
    'deskmoot agent ask codex "Find the cause of this failure" --timeout 5m --workflow release-42',
  ],
  run: ({ agent, ...given }, context) => askInTurn({ ...given, agents: [agent] }, context),
  text: answerOrRun,
});

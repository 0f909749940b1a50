import { answerOrRun, requireAnswer } from "../../features/ask/answer.ts";
import { agentsToAsk, askedTexts, pipedInput } from "../../features/ask/start.ts";
import { startOrchestra } from "../../features/delegation/start.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { startFields, treeFields } from "../runs/delegation-fields.ts";
import { attachField, requestField } from "../runs/fields.ts";

export default defineCommand({
  input: {
    agent: field.positional("The agent that answers, as `agent list` names it"),
    prompt: requestField("The question; what is piped in follows it"),
    task: field.taskInRepo("Ask about this task, on its branch"),
    attach: attachField,
    ...startFields,
    ...treeFields,
  },
  details:
    "Only the answer goes to stdout, and a failure prints nothing there. Inside a repository the agent reads a throwaway worktree of HEAD, without your uncommitted changes.",
  examples: [
    'deskmoot agent ask claude "Where are retries handled?"',
    'deskmoot agent ask codex "Find the cause of this failure" --timeout 5m --workflow release-42',
  ],
  async run({ prompt: asked, ...given }, context) {
    const [agent] = agentsToAsk(await context.desk({ create: !given.task }), [given.agent], context.env);
    const { prompt, input, title } = askedTexts(asked, await pipedInput(context));

    const question = { filter: agent?.filter ?? false, prompt, input };
    return requireAnswer(
      await startOrchestra({ ...given, goal: prompt ?? title }, context, { question }),
      given,
    );
  },
  text: answerOrRun,
});

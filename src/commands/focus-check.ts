import { isDeepStrictEqual } from "node:util";
import { UsageError } from "../base/refusal.ts";
import { readTask } from "../desk/tasks/task.ts";
import { judge, whoJudged, withoutJudgment } from "../features/ask/judge.ts";
import { excerpt } from "../integrations/jev/agent-choice.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";

const scope = {
  instructions: "Does the task need the proposed action?",
  criteria: {
    REQUIRED: "A criterion cannot be met without it",
    USEFUL_BUT_NOT_REQUIRED: "It helps this task, but the criteria can be met without it",
    SPECULATIVE: "It serves a need that the task does not state",
  },
};

export default defineCommand({
  input: {
    task: field.task(),
    action: field.longText("What you are about to do", { required: true, maxBytes: 64 * 1024 }),
  },
  details:
    "Jev, a service of TypeSafe, reads the task's title, body and criteria, and answers REQUIRED, " +
    "USEFUL_BUT_NOT_REQUIRED or SPECULATIVE. If you have no TypeSafe key, the weakest agent judges " +
    "instead. The answer is advice, and changes no task.",
  examples: ['deskmoot focus-check shop retry-bug --action "Add a plugin system for backoff rules"'],

  async run({ task: { project, id }, action }, context) {
    if (!action.trim()) throw new UsageError("The action is empty.");

    const { title, body, done_when, withheld } = readTask(await context.desk(), project, id);
    const criteria = done_when.map(({ text }) => text);
    const shown = { title: excerpt(title), body: excerpt(body), criteria: criteria.map(excerpt) };
    if (!isDeepStrictEqual(shown, { title, body, criteria })) {
      context.warn(`Task ${project}/${id} is long, so its text was cut for the judge.`);
    }

    const state = { task: shown, action };
    const advice = await judge(`Focus check: ${action}`, { state, questions: { scope } }, context, withheld);
    if (!advice.available) return advice;

    const { answers, ...judged } = advice;
    const { choice = "USEFUL_BUT_NOT_REQUIRED", confidence } = answers.scope;
    return { ...judged, judgment: choice, confidence };
  },

  text(output, view) {
    if (!output.available) return withoutJudgment(output);
    return `${output.judgment} (confidence ${output.confidence.toFixed(2)})\n${view.dim(whoJudged(output))}`;
  },
});

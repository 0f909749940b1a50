import { groupBy } from "../../base/collections.ts";
import { nextLine } from "../../base/view.ts";
import { short } from "../../base/wording.ts";
import { describeEvidence, evidenceFor } from "../../desk/tasks/evidence.ts";
import { readGate } from "../../features/landing/read-gate.ts";
import { openTask } from "../../features/tasks/open-task.ts";
import { askAboutPull } from "../../integrations/github/pulls/evidence.ts";
import { defineCommand, EXIT } from "../call/command.ts";
import { field } from "../call/fields.ts";

const MESSAGE_WIDTH = 1000;

export default defineCommand({
  input: { task: field.task() },
  details: "It lists each obstacle with the command that removes it, and exits 1 while there is one.",
  examples: ["deskmoot task gate shop/retry-bug"],
  async run({ task: name }, context) {
    const desk = await context.desk();
    const { task, open } = await openTask(desk, { task: name }, context);

    const question = { task, planned: {}, asker: null, pull: await askAboutPull(open, task, context.env) };
    const { target, branch, delivery, missing } = await readGate(desk, open, question, context.env);
    return {
      project: task.project,
      task: task.id,
      open: missing.length === 0,
      branch: branch ?? null,
      commit: delivery?.commit ?? null,
      target,
      missing,
      evidence: evidenceFor(task, delivery?.commit) ?? null,
    };
  },
  text({ project, task, open, branch, commit, target, missing, evidence }, view) {
    const state = view.bold(open ? view.green("open") : view.red("shut"));
    const route = commit ? `  ${view.dim(`${branch} at ${short(commit)}, for ${target}`)}` : "";
    const steps = open
      ? [nextLine(`deskmoot task land ${project}/${task}`, view)]
      : [...groupBy(missing, ({ hint }) => hint)].flatMap(([hint, obstacles]) => [
          ...obstacles.map(({ message }) => `- ${view.oneLine(message, MESSAGE_WIDTH)}`),
          `  ${view.bold("next:")} ${view.hint(hint)}`,
        ]);
    const shown = evidence ? describeEvidence(evidence).map((line) => view.oneLine(line, MESSAGE_WIDTH)) : [];
    return [`${state}  ${project}/${task}${route}`, ...shown, ...steps].join("\n");
  },
  exitStatus: ({ open }) => (open ? EXIT.done : EXIT.failed),
});

import { UsageError } from "../base/refusal.ts";
import { judge, whoJudged, withoutJudgment } from "../features/ask/judge.ts";
import { readExcerpts } from "../integrations/jev/excerpts.ts";
import type { Question } from "../integrations/jev/question.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";

const MOST_FILES = 100;
const WITHHELD = { ignored: "Git ignores it", "linked-outside": "it links out of the repository" };

export default defineCommand({
  input: {
    goal: field.longText("What you want to do", { required: true, maxBytes: 64 * 1024 }),
    path: field.list(`A file that may matter; up to ${MOST_FILES}`, { required: true, placeholder: "FILE" }),
    question: field.text("What to ask of each file, in place of whether it matters to the goal"),
  },
  details:
    "Jev, a service of TypeSafe, judges each file by its first 6,000 characters, and an ignored file by " +
    "its name alone. If you have no TypeSafe key, the weakest agent judges instead. The answer is " +
    "advice. With --json, each of the results is {path, relevance, confidence}.",
  examples: ['deskmoot scout --goal "Stop double charges" --path src/charge.ts --path src/theme.ts'],

  async run({ goal, path, question }, context) {
    const paths = [...new Set(path)];
    if (!goal.trim()) throw new UsageError("The goal is empty.");
    if (paths.length > MOST_FILES) {
      throw new UsageError(`${paths.length} files are too many: scout takes up to ${MOST_FILES}.`, {
        hint: "Scout them in several calls.",
      });
    }

    const excerpts = await readExcerpts(paths, context.cwd);
    const candidates = Object.fromEntries(excerpts.map((excerpt, index) => [`candidate_${index}`, excerpt]));
    const questions = Object.fromEntries(
      Object.keys(candidates).map((name) => [name, about(name, question)]),
    );
    const inquiry = { state: { goal, candidates }, questions, subjectsIn: "candidates" };
    const advice = await judge(`Scout: ${goal}`, inquiry, context);
    if (!advice.available) return advice;

    const { answers, ...judged } = advice;
    const results = excerpts.map(({ path, withheld }, index) => {
      // A file is ruled out only by a label that says so.
      const { choice = "relevant", confidence = 0 } = answers[`candidate_${index}`] ?? {};
      return { path, relevance: choice, confidence, withheld };
    });
    return { ...judged, results };
  },

  text(output, view) {
    if (!output.available) return withoutJudgment(output);

    const rows = output.results.map(({ path, relevance, confidence, withheld }) => [
      relevance,
      confidence.toFixed(2),
      withheld ? `${path} (by name only: ${WITHHELD[withheld]})` : path,
    ]);
    return `${view.columns(rows)}\n\n${view.dim(whoJudged(output))}`;
  },
});

function about(candidate: string, question: string | undefined): Question {
  return {
    instructions: `Look at the file ${candidate}. ${question?.trim() || "Does it matter to the goal?"}`,
    criteria: {
      relevant: "Yes: whoever works on the goal should read or change it",
      not_relevant: "No: it can be left aside",
    },
  };
}

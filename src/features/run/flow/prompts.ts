import { folderRule, GIT_RULE, protectionRule } from "../../../engine/agent-jobs/wording.ts";
import type { Prompt } from "../../../engine/records/agent-job.ts";
import { briefSections, bullets } from "../../tasks/flow/brief.ts";
import type { Objection, TaskFlowState } from "./state.ts";

export const DRIVER_ENDING = `End with a few lines on what you changed. Let the first be a commit subject for what you did in this turn, in the style of the repository's log, with nothing else on that line. Then say what you guessed, left undone or need a person to do: the reviewer and the person in charge read these lines. If you cannot go on without a person's decision, or something that only they can give, end instead with a JSON object whose "decision" is "blocked" and whose "summary" is your question.`;

export function driverPrompt(state: TaskFlowState, news: string[]): Prompt {
  const { place, protect } = state.options;
  const isNews = (text: string): boolean => news.some((section) => section.includes(text));

  return [
    "You are implementing a task in a repository, with nobody watching.",
    ...briefSections(
      state.options.brief,
      state.guidance.filter((text) => !isNews(text)),
    ),
    driverRules(place, protect, state.script.run.site?.folder),
    ...(place.has_work || state.turns > 1 ? ["The branch already holds earlier work on this task."] : []),
    ...news.filter(Boolean),
    DRIVER_ENDING,
  ];
}

export function driverRules(
  place: { branch?: string; checks: string[] },
  protect: string[],
  folder?: string,
): string {
  const rules = [
    `Work only in your current folder, a Git worktree on ${place.branch ? `branch ${place.branch}` : "a branch of its own"}. Leave other checkouts alone.`,
    ...folderRule(folder),
    GIT_RULE,
    `Deskmoot then runs ${place.checks.map((check) => `\`${check}\``).join(" and ")} on a clean checkout of that commit, where no ignored file of yours exists, and another agent reviews the diff. Run the checks yourself first.`,
    "Do not weaken or delete tests, or change the checks, to get them to pass.",
    ...protectionRule(protect),
  ];
  return `## How this works\n\n${bullets(rules)}`;
}

export function followupPrompt(news: string[]): Prompt {
  return [
    ...news.filter(Boolean),
    "The goal and the rules are as before. Deskmoot commits for you.",
    DRIVER_ENDING,
  ];
}

export function objectionSection({ reason, notice, details }: Objection): string {
  return ["## Why the work came back", reason, notice, details].filter(Boolean).join("\n\n");
}

import { TASK_TRAILER } from "../../../base/names.ts";
import { Refusal } from "../../../base/refusal.ts";
import type { TaskRunOptions } from "./run-options.ts";

const PLACEHOLDER = /\{(\w+)\}/g;
const NAMES = ["title", "body", "task", "project", "branch", "target"] as const;

/** The message of the commit that lands a task. Its trailer names the task, whatever the template says. */
export function commitMessage(run: { options: TaskRunOptions; project: string; task: string }): string {
  const { options, project, task } = run;
  const { landing, place, brief } = options;
  const { message: title, branch, target } = place;
  const values = new Map(Object.entries({ title, body: brief.body ?? "", task, project, branch, target }));

  const usual = landing?.merge === "squash" ? "{title}" : "Merge {branch}: {title}";
  const text = (landing?.commit_message ?? usual).replace(PLACEHOLDER, (_, name) => values.get(name) ?? "");
  return `${text.trim() || title}\n\n${TASK_TRAILER}: ${project}/${task}`;
}

/** Before any work is paid for. */
export function requireKnownPlaceholders(project: string, template = ""): void {
  for (const [placeholder, name] of template.matchAll(PLACEHOLDER)) {
    if (NAMES.some((known) => known === name)) continue;
    throw new Refusal(
      "bad-policy",
      `The commit_message of ${project} uses ${placeholder}, which has no value.`,
      {
        hint: `In work/${project}/project.yaml of the Desk, use ${NAMES.map((each) => `{${each}}`).join(", ")}.`,
      },
    );
  }
}

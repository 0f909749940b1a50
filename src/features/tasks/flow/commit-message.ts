import { TASK_TRAILER } from "../../../base/names.ts";
import { Refusal } from "../../../base/refusal.ts";
import {
  type LandingPolicy,
  MESSAGE_PLACEHOLDERS,
  unknownPlaceholder,
} from "../../../desk/projects/project.ts";
import type { TaskRunOptions } from "./run-options.ts";

const PLACEHOLDER = /\{(\w+)\}/g;

/** The message of the commit that lands a task. Its trailer names the task, whatever the template says. */
export function commitMessage(run: { options: TaskRunOptions; project: string; task: string }): string {
  const { options, project, task } = run;
  const { landing, place, brief } = options;
  const { message: title, branch, target } = place;
  const values = new Map(Object.entries({ title, body: brief.body ?? "", task, project, branch, target }));

  const usual = usualMessage(landing?.merge);
  const text = (landing?.commit_message ?? usual).replace(PLACEHOLDER, (_, name) => values.get(name) ?? "");
  return `${text.trim() || title}\n\n${TASK_TRAILER}: ${project}/${task}`;
}

export function usualMessage(merge: LandingPolicy["merge"]): string {
  return merge === "squash" ? "{title}" : "Merge {branch}: {title}";
}

/** Before any work is paid for. */
export function requireKnownPlaceholders(file: string, template = ""): void {
  const placeholder = unknownPlaceholder(template);
  if (placeholder === undefined) return;
  throw new Refusal("bad-policy", `${file}: The commit_message uses ${placeholder}, which has no value.`, {
    hint: `Use ${MESSAGE_PLACEHOLDERS}.`,
  });
}

import { Refusal } from "../../base/refusal.ts";
import { amendTask, type BriefChange } from "../../desk/tasks/brief.ts";
import { withDependencies } from "../../desk/tasks/dependencies.ts";
import { createTask, findTask, readTask, type Task, taskName } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { coordinatorFor, projectToAddTo } from "../../features/backlog/add-task.ts";
import { collapseSpaces } from "../../features/backlog/intake/entry.ts";
import { gitHubOf } from "./api/client.ts";
import type { Issue } from "./api/types.ts";

interface IssueRequest {
  /** At most the project. */
  task: string[];
  coordinator?: string | undefined;
  /** What the user's flags change in the issue's words. */
  briefIn(project: string): BriefChange;
}

export async function addFromIssue(number: number, input: IssueRequest, context: Context): Promise<Task> {
  const desk = await context.desk({ create: true });
  const project = await projectToAddTo(desk, input.task, context);
  const github = await gitHubOf({ ...project, repository: project.repository ?? context.cwd }, context);
  const issue = requireIssue(await github.getIssue(number));

  const name = { project: project.project, id: `issue-${number}` };
  if (findTask(desk, name.project, name.id)) {
    context.note(`${taskName(name)} exists already, and stays as it is.`);
  } else {
    const { address, prepare } = coordinatorFor(desk, project, input.coordinator);
    const drafted: Task = { ...name, ...briefFrom(issue), status: "todo", coordinator: address };
    const task = amendTask(drafted, input.briefIn(name.project));
    if (issue.state === "closed") context.warn(`Issue #${number} is closed.`);

    withDependencies(desk, task, task.depends_on, () => {
      prepare();
      return createTask(desk, task);
    });
  }

  const stored = readTask(desk, name.project, name.id);
  if (stored.issue?.url === issue.url) return stored;
  throw new Refusal("exists", `Task ${taskName(name)} exists already, and is not from ${issue.url}.`, {
    hint: `Add the issue under another id: deskmoot task add ${name.project}/<id> --source ${issue.url} …`,
  });
}

function requireIssue(issue: Issue): Issue {
  if (!issue.isPull) return issue;
  throw new Refusal("not-an-issue", `#${issue.number} is a pull request.`, {
    hint: `deskmoot agent review <agent> --pr ${issue.number}`,
  });
}

function briefFrom(issue: Issue): Pick<Task, "title" | "body" | "source" | "issue" | "done_when"> {
  const title = collapseSpaces(issue.title);
  return {
    title,
    body: issue.body.replaceAll("\r\n", "\n").trim() || undefined,
    source: issue.url,
    issue: { number: issue.number, url: issue.url, title },
    done_when: [{ text: title }],
  };
}

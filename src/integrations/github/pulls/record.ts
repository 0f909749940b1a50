import type { TaskPullRequest } from "../../../desk/tasks/schema.ts";
import { type Task, updateTask } from "../../../desk/tasks/task.ts";
import type { Store } from "../../../store/store.ts";
import { notePullRequest } from "../journal-notes.ts";

/** Saves the pull request with its task, and tells the journal. A repeat adds nothing. */
export function recordPullRequest(
  desk: Store,
  task: Pick<Task, "project" | "id">,
  pull: TaskPullRequest,
): void {
  const { workflow: label, number, url, state } = pull;
  notePullRequest(desk, { label, number, url, transition: state === "open" ? "opened" : state });
  updateTask(desk, task.project, task.id, (current) => ({ ...current, pull_request: pull }));
}

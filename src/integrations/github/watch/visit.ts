import { startOrchestra } from "../../../features/delegation/start.ts";
import { markHandled, readHandled } from "../pulls/watch-history.ts";
import type { Followed, News } from "./look.ts";

/** While someone is at work in the worktree no run can take the task, but each reviewer can read its branch. */
export async function* sendReviewers({ context, desk, open, task, pull }: Followed): AsyncIterable<News> {
  if (task.run?.skip_native_review_fanout) return;

  for (const agent of task.run?.reviewers ?? open.project.reviewers ?? []) {
    const cause = `visit ${pull.head.commit} ${agent}`;
    if (readHandled(desk, task).causes.includes(cause)) continue;

    const workflow = task.pull_request?.workflow;
    const { root } = await startOrchestra({ agent, action: "review", task, workflow, detach: true }, context);
    markHandled(desk, task, [cause]);
    yield { kind: "review", message: `${agent} reviews the head in ${root}.`, root };
  }
}

import { notePullRequest } from "../../desk/journal/pull-request.ts";
import { readTask, type Task, type TaskRow } from "../../desk/task.ts";
import { applyTaskChange } from "../../desk/task-changes.ts";
import type { TaskPullRequest } from "../../desk/task-schema.ts";
import { markHandled, readHandled, settleIntent, updateHandled } from "../../flows/watch/handled.ts";
import { type Deed, isAtWork, nextDeed, type Standing } from "../../flows/watch/rule.ts";
import { sight } from "../../flows/watch/sight.ts";
import { lastRunOf, readStanding } from "../../flows/watch/standing.ts";
import { fetchBranch } from "../../git/remote.ts";
import { cancelRoot, rootState } from "../../jobs/control.ts";
import { findRoot } from "../../jobs/root.ts";
import { recordPullRequest } from "../pulls/record.ts";
import { beginRun, takeCommits } from "./branch.ts";
import type { Followed, News, Watcher } from "./followed.ts";
import { obey, resumeRun } from "./obey.ts";
import { reply } from "./reply.ts";

/** Looks at one task's pull request, and does what the rule says until it says no more. */
export async function* tend(watcher: Watcher, { project, id }: TaskRow): AsyncIterable<News> {
  const { desk, open, github } = watcher;
  const before = readTask(desk, project, id);
  if (!before.pull_request) return;

  const wasAtWork = isRunning(watcher, before);
  const pull = await github.getPull(before.pull_request.number, { settle: false });
  yield* followRun({ ...watcher, task: before, pull });
  if (readTask(desk, project, id).pull_request?.state !== "open") return;

  const seen = await sight(github, pull, new Set(readHandled(desk, before).causes));
  for (let isFetched = false; ; ) {
    const task = readTask(desk, project, id);
    // What GitHub showed may be older than what a run has done since.
    if (!task.pull_request || task.pull_request.head !== before.pull_request.head) return;

    const followed = { ...watcher, task, pull };
    const handled = readHandled(desk, task);
    const standing = await readStanding(desk, open.project, task, handled, pull);
    if (wasAtWork && !isAtWork(standing.state)) return;
    if (standing.branch === "same" && handled.head !== standing.tip) {
      updateHandled(desk, task, () => ({ head: standing.tip }));
    }

    const deed = nextDeed(standing, new Set(handled.causes), seen);
    if (!deed) return;
    if (deed.kind === "fetch" && !isFetched) {
      // GitHub's answers lag behind a push, so Git must agree on the head.
      const connection = { env: watcher.context.env, signal: watcher.context.signal };
      if ((await fetchBranch(open.project.repository, task.pull_request, connection)) !== pull.head.commit)
        return;
      isFetched = true;
      continue;
    }

    yield await perform(followed, task.pull_request, standing, deed);
    if (deed.kind === "ended" || deed.kind === "run") return;
  }
}

async function perform(
  followed: Followed,
  record: TaskPullRequest,
  standing: Standing,
  deed: Deed,
): Promise<News> {
  const { desk, task } = followed;
  switch (deed.kind) {
    case "ended":
      return conclude(followed, record, deed.state);
    case "resume":
      return obey(followed, deed.order);
    case "fetch":
      return takeCommits(followed, standing);
    case "run":
      return beginRun(followed, standing, deed);
    case "ready":
      notePullRequest(desk, {
        label: record.workflow,
        number: record.number,
        url: record.url,
        transition: "ready",
      });
      markHandled(desk, task, deed.causes);
      return { kind: "ready", message: "Its checks are green." };
    case "ignore":
      markHandled(desk, task, deed.causes);
      return { kind: "ignored", message: deed.reason };
    case "stuck":
      markHandled(desk, task, deed.causes);
      await reply(followed, "Deskmoot waits for a person.", deed.reason);
      return { kind: "stuck", message: deed.reason };
  }
}

/** The pull request's state is saved last, so a kill leaves it to be concluded again. */
async function conclude(
  followed: Followed,
  record: TaskPullRequest,
  state: "merged" | "closed",
): Promise<News> {
  const { desk, task, pull } = followed;
  if (state === "merged") {
    const root = lastRunOf(desk, task);
    if (root && (!root.end || root.end.outcome === "paused")) {
      await cancelRoot(desk, root.id, `Pull request #${pull.number} was merged on GitHub.`);
    }
    const landed = { target: pull.base.branch, commit: pull.mergeCommit ?? pull.head.commit };
    applyTaskChange(desk, { ...task, root: root?.id ?? "" }, { kind: "landed", ...landed });
  }

  recordPullRequest(desk, task, { ...record, state });
  return { kind: state, message: state === "merged" ? "It was merged." : "It was closed without a merge." };
}

/** Tells how the last run that `watch` set going has ended, and takes it up again if it was killed. */
async function* followRun(followed: Followed): AsyncIterable<News> {
  const { desk, task } = followed;
  const { following } = settleIntent(desk, task);
  const root = following === undefined ? undefined : findRoot(desk, following);
  if (!root) return;

  if (rootState(desk, root) === "interrupted") {
    await resumeRun(followed, root.id);
    yield { kind: "resumed", message: `${root.id} was interrupted, and goes on.`, root: root.id };
  }
  if (!root.end) return;

  const { outcome, reason = "", needs_answer } = root.end;
  updateHandled(desk, task, () => ({ following: undefined }));
  if ((outcome === "paused" || outcome === "failed") && root.id === task.run?.root) {
    const command = `/deskmoot resume ${needs_answer ? "answer <your answer>" : "retry [instructions]"}`;
    await reply(followed, `Run ${root.id} has ${outcome}. To go on, comment \`${command}\`.`, reason);
  }
  yield {
    kind: outcome === "merged" ? "merged" : "ended",
    message: `${root.id}: ${outcome}. ${reason}`.trim(),
    root: root.id,
  };
}

function isRunning({ desk }: Watcher, task: Task): boolean {
  const root = lastRunOf(desk, task);
  return isAtWork(root && rootState(desk, root));
}

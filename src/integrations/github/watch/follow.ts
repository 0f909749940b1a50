import { applyTaskChange } from "../../../desk/tasks/changes.ts";
import type { TaskPullRequest } from "../../../desk/tasks/schema.ts";
import { readTask, type TaskRow, updateTask } from "../../../desk/tasks/task.ts";
import { cancelRun } from "../../../engine/control.ts";
import { isAtWork, lastRunOf } from "../../../engine/runs/state.ts";
import { fetchBranch } from "../../../git/remote.ts";
import { type Deed, nextDeed, type Standing } from "../flow/watch-rule.ts";
import { notePullRequest, recordPullRequest } from "../pulls/record.ts";
import { markHandled, readHandled, updateHandled } from "../pulls/watch-history.ts";
import { obey } from "./actions.ts";
import { beginWatchRun, findOccupation, takeCommits } from "./branch.ts";
import { followRun } from "./follow-run.ts";
import type { Followed, News, Watcher } from "./look.ts";
import { isBeingRun, readStanding, sight } from "./look.ts";
import { mergedPastGate } from "./merged-by-hand.ts";
import { reply } from "./reply.ts";
import { sendReviewers } from "./visit.ts";

/** Looks at one task's pull request, and does what the rule says until it says no more. */
export async function* tend(watcher: Watcher, { project, id }: TaskRow): AsyncIterable<News> {
  const { desk, open, github } = watcher;
  const before = readTask(desk, project, id);
  if (!before.pull_request) return;

  const wasAtWork = isBeingRun(desk, before);
  const pull = await github.getPull(before.pull_request.number, { settle: false });
  yield* followRun({ ...watcher, task: before, pull });
  if (readTask(desk, project, id).pull_request?.state !== "open") return;

  const source = { github, repository: open.project.repository, bots: open.project.github?.review_bots };
  const seen = await sight(source, before.pull_request, pull, new Set(readHandled(desk, before).causes));
  for (let isFetched = false; ; ) {
    const task = readTask(desk, project, id);
    // What GitHub showed may be older than what a run has done since.
    if (!task.pull_request || task.pull_request.head !== before.pull_request.head) return;

    const followed = { ...watcher, task, pull };
    const handled = readHandled(desk, task);
    const standing = await readStanding(desk, open, task, handled, pull, watcher.context.env);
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

    const occupation =
      deed.kind === "run" || deed.kind === "fetch" ? await findOccupation(followed) : undefined;
    if (occupation) {
      if (deed.kind === "run" && deed.purpose === "verify") yield* sendReviewers(followed);
      return yield { kind: "waiting", message: occupation };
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
      return conclude(followed, record, deed);
    case "resume":
      return obey(followed, deed.order);
    case "fetch":
      return takeCommits(followed, standing);
    case "run":
      return beginWatchRun(followed, standing, deed);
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
      await reply(
        followed,
        { sentence: "Deskmoot waits for a person.", quote: deed.reason },
        ({ causes }) => ({ causes: [...causes, ...deed.causes] }),
      );
      return { kind: "stuck", message: deed.reason };
  }
}

/** The pull request's state is saved last, so a kill leaves it to be concluded again. */
async function conclude(
  followed: Followed,
  record: TaskPullRequest,
  { state, hadPassed }: Extract<Deed, { kind: "ended" }>,
): Promise<News> {
  const { desk, task, pull } = followed;
  if (state === "merged") {
    const run = lastRunOf(desk, task);
    if (run && (!run.end || run.end.outcome === "paused")) {
      await cancelRun(desk, run.id, `Pull request #${pull.number} was merged on GitHub.`);
    }
    if (!hadPassed) updateTask(desk, task.project, task.id, (current) => mergedPastGate(current, pull.url));

    const landed = { target: pull.base.branch, commit: pull.mergeCommit ?? pull.head.commit };
    applyTaskChange(desk, { ...task, runId: run?.id ?? "" }, { kind: "landed", ...landed });
  }

  recordPullRequest(desk, task, { ...record, state });
  return { kind: state, message: state === "merged" ? "It was merged." : "It was closed without a merge." };
}

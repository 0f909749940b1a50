import { now } from "../../../base/names.ts";
import { Refusal } from "../../../base/refusal.ts";
import { commitDesk } from "../../../desk/history.ts";
import { readProject } from "../../../desk/projects/project.ts";
import { findSeat } from "../../../desk/seats/seat.ts";
import type { TaskRow } from "../../../desk/tasks/task.ts";
import { isLive, listTasks, readTask } from "../../../desk/tasks/task.ts";
import type { OpenProject } from "../../../engine/projects/projects.ts";
import { openKnownProject } from "../../../engine/projects/projects.ts";
import { isForeign } from "../../../engine/records/run.ts";
import { lastRunOf } from "../../../engine/runs/state.ts";
import { trackedTip } from "../../../git/remote.ts";
import { acquireLock } from "../../../store/lock.ts";
import type { Store } from "../../../store/store.ts";
import type { GitHub, PullSummary } from "../api/types.ts";
import type { News } from "../flow/watch.ts";
import { recordPullRequest } from "../pulls/record.ts";
import { readWatchHistory } from "../pulls/watch-history.ts";
import { followPull } from "./follow.ts";
import { isBeingRun, type Watcher } from "./look.ts";

export interface WatchEvent extends News {
  at: string;
  project: string;
  task?: string;
  pull_request?: number;
}

/** Further requests would only meet the same fault. */
const HALTS_ALL = ["github-unavailable", "github-rate-limit", "github-token"];

/** One look at every pull request. The watchers of a project take turns. */
export async function poll(last: Watcher): Promise<WatchEvent[]> {
  const { context, desk, github } = last;
  const { project } = last.open.project;
  const events: WatchEvent[] = [];
  const tell = (news: News, task?: TaskRow, number = task?.pull_request?.number): void => {
    events.push({ at: now(), project, task: task?.id, pull_request: number, ...news });
  };

  const lock = await acquireLock(desk.local("locks", "watch", `${project}.lock`), context.signal);
  try {
    // The policy may have changed since the last look.
    const open = await openKnownProject(desk, readProject(desk, project), context.env);
    const watcher = { ...last, open };

    const { rows, faults } = listTasks(desk, project);
    for (const { file, message } of faults) tell({ kind: "fault", message: `${file}: ${message}` });

    for await (const { task, pull } of discover(desk, open.project, github, rows)) {
      // A run that is publishing records its pull request itself.
      if (isBeingRun(desk, task)) continue;
      adopt(watcher, task, pull);
      tell({ kind: "opened", message: pull.url }, task, pull.number);
    }

    for (const task of listTasks(desk, project).rows) {
      try {
        if (isFollowed(watcher, task)) for await (const news of followPull(watcher, task)) tell(news, task);
      } catch (error) {
        if (error instanceof Refusal && HALTS_ALL.includes(error.code)) throw error;
        tell(faultOf(error), task);
      }
    }
  } catch (error) {
    tell(faultOf(error));
  } finally {
    lock.release();
  }

  if (events.some(({ kind }) => kind !== "fault" && kind !== "waiting"))
    await commitDesk(desk, "Follow pull requests");
  return events;
}

function isFollowed({ desk, github }: Watcher, task: TaskRow): boolean {
  if (task.pull_request?.repository !== github.repository) return false;
  if (task.pull_request.state !== "open" && readWatchHistory(desk, task).following === undefined)
    return false;

  // Two watchers would each pay for the same feedback, so it is left to the machine that ran the task last.
  const run = lastRunOf(desk, task);
  return !run || !isForeign(desk, run);
}

function adopt({ desk, open, github }: Watcher, row: TaskRow, pull: PullSummary): void {
  const task = readTask(desk, row.project, row.id);
  const known = task.pull_request?.url === pull.url ? task.pull_request : undefined;
  recordPullRequest(desk, task, {
    repository: github.repository,
    number: pull.number,
    url: pull.url,
    remote: open.project.remote ?? "origin",
    branch: pull.head.branch,
    base: pull.base.branch,
    head: "",
    workflow: lastRunOf(desk, task)?.workflow,
    ...known,
    state: "open",
  });
}

function faultOf(error: unknown): News {
  if (!(error instanceof Refusal)) throw error;

  return { kind: "fault", message: [error.message, error.hint].filter(Boolean).join(" ") };
}

/** The pull requests that were opened, or opened again, for tasks' branches without Deskmoot. */
async function* discover(
  desk: Store,
  { repository, remote = "origin" }: OpenProject["project"],
  github: GitHub,
  tasks: TaskRow[],
): AsyncIterable<{ task: TaskRow; pull: PullSummary }> {
  const begun = tasks.filter((task) => task.status !== "todo" && isLive(task));
  const lacking = begun.filter(({ pull_request }) => pull_request?.state !== "open");
  if (lacking.length === 0) return;

  // Anybody can give a fork's branch the name of one of ours.
  const open = (await github.listOpenPulls()).filter(({ fork }) => !fork);
  const isTaken = ({ url }: PullSummary, by: TaskRow): boolean =>
    tasks.some((task) => task !== by && task.pull_request?.url === url);

  for (const task of lacking) {
    const sharesSeat = begun.some((other) => other !== task && other.assignee === task.assignee);
    const branch = task.assignee && !sharesSeat ? findSeat(desk, task.assignee)?.branch : undefined;
    if (branch === undefined) continue;

    const pull = open.find(({ head }) => head.branch === branch) ?? (await mergedUnseen(task, branch));
    if (pull && !isTaken(pull, task)) yield { task, pull };
  }

  /** A seat's branch may have served earlier tasks, so the merge must be of a commit that this one has checked. */
  async function mergedUnseen({ checks }: TaskRow, branch: string): Promise<PullSummary | undefined> {
    if (!checks || !(await trackedTip(repository, { remote, branch }))) return undefined;

    const pull = await github.findPull(branch, "all");
    return pull?.state === "merged" && pull.head.commit === checks[0]?.commit ? pull : undefined;
  }
}

import { commandLine } from "../../base/shell-word.ts";
import type { Activity } from "../../desk/gate/gate.ts";
import { findSeat, type Seat } from "../../desk/seats/seat.ts";
import type { Task } from "../../desk/tasks/task.ts";
import { droppedFrom } from "../../git/merged.ts";
import type { Store } from "../../store/store.ts";
import { jobIds } from "../records/job.ts";
import { listRuns, type RunRow } from "../records/run.ts";
import { hasLiveProcess, runState } from "../runs/control.ts";
import { isAtWork } from "../runs/state.ts";
import { looseWorkIn } from "./writer.ts";

/** What goes on around a task's branch. The run that `asks` is not in its own way. */
export async function readActivity(
  desk: Store,
  repository: string,
  task: Task,
  asks?: string,
): Promise<Activity> {
  const seat = task.assignee === undefined ? undefined : findSeat(desk, task.assignee);
  const worktree = seat?.worktree;
  const [paths, dropped] = await Promise.all([
    looseWorkIn(repository, worktree),
    droppedIn(repository, task, seat),
  ]);

  const others = listRuns(desk).rows.filter(
    (run) => run.project === task.project && run.task === task.id && run.id !== asks,
  );
  const asking = others.find(({ id, end }) => id === task.run?.root && end?.needs_answer);
  return {
    dropped,
    loose: worktree && paths.length > 0 ? { worktree, paths } : undefined,
    working: others.filter((run) => hasWorkUnderWay(desk, run)).map(({ id }) => id),
    question:
      asking?.end?.outcome === "paused" ? { run: asking.id, text: asking.end.reason ?? "" } : undefined,
  };
}

/** A pull request's target is on GitHub, and the local branch of that name says nothing about it. */
async function droppedIn(
  repository: string,
  task: Task,
  seat: Seat | undefined,
): Promise<Activity["dropped"]> {
  if (!seat || !task.run || task.pull_request) return undefined;

  const { target } = task.run;
  const found = await droppedFrom(repository, target, seat.branch);
  if (!found) return undefined;

  const remedy = commandLine("git", "-C", seat.worktree, "rebase", "--onto", target, found.fork);
  return { target, commits: found.commits, remedy };
}

/** A record of outside work is never at work. An agent may outlive its runner. */
export function hasWorkUnderWay(desk: Store, run: RunRow): boolean {
  const state = runState(desk, run);
  if (state === "interrupted") return jobIds(desk, run.id).some((job) => hasLiveProcess(desk, job));
  return isAtWork(state);
}

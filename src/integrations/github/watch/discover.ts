import { findSeat } from "../../../desk/seats/seat.ts";
import type { TaskRow } from "../../../desk/tasks/task.ts";
import { isLive } from "../../../desk/tasks/task.ts";
import type { OpenProject } from "../../../engine/projects/projects.ts";
import { trackedTip } from "../../../git/remote.ts";
import type { Store } from "../../../store/store.ts";
import type { GitHub, PullSummary } from "../api/types.ts";

/** The pull requests that were opened, or opened again, for tasks' branches without Deskmoot. */
export async function* discover(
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

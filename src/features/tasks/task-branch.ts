import { join, resolve } from "node:path";
import { prefixesOf } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { defaultRoles } from "../../desk/projects/project.ts";
import { POLICY_FILE } from "../../desk/projects/shared-policy.ts";
import { mainSeat } from "../../desk/seats/address.ts";
import { placeSeat } from "../../desk/seats/roles.ts";
import { findSeat, readSeat, type Seat } from "../../desk/seats/seat.ts";
import { type Task, taskName } from "../../desk/tasks/task.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import { branchTip } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";

type Targeted = Pick<Task, "run" | "governed_base">;

/** Where a task's work goes: `--base`, else what the task has recorded, else the branch that is checked out. */
export function targetOf({ repository }: OpenProject, task: Targeted, base?: string): string {
  const target = base ?? recordedTarget(task) ?? repository.branch;
  if (repository.head === undefined && target === repository.branch) throw noCommits(repository.checkout);
  if (target !== undefined) return target;
  throw new Refusal(
    "detached-head",
    `HEAD is detached in ${repository.checkout}, so the work has no target branch.`,
    { hint: "Switch to a branch, or name one with --base." },
  );
}

export function noCommits(checkout: string): Refusal {
  return new Refusal("no-commits", `${checkout} has no commits yet, so no branch can start from it.`, {
    hint: 'git add --all && git commit --allow-empty --message "Start"',
  });
}

/** An earlier run's target holds until a transfer gives the task another governed branch. */
function recordedTarget({ run, governed_base }: Targeted): string | undefined {
  const governed = governed_base?.branch;
  return governed !== undefined && governed !== run?.governed_branch ? governed : run?.target;
}

/** The task's driver, and the seats to make where they are missing. */
export function seatsFor(
  desk: Store,
  open: OpenProject,
  task: Task,
  target: string,
): { driver: Seat; seats: Seat[] } {
  const { project } = open;
  const defaults = defaultRoles(target);
  const place = (role: "main" | "driver", name: string): Seat =>
    placeSeat(desk, project, role, project.roles?.[role] ?? defaults[role], name);

  const placed = task.assignee === undefined ? place("driver", task.id) : undefined;
  const driver = placed ? (findSeat(desk, placed.address) ?? placed) : readSeat(desk, task.assignee ?? "");
  requireOwnWorktree(open, task, driver, target);

  const main = { ...place("main", "main"), address: mainSeat(project.project) };
  return {
    driver,
    seats: [...(task.coordinator === main.address ? [main] : []), ...(placed ? [placed] : [])],
  };
}

/** As `seatsFor`, but a new driver's branch takes the prefix that the repository's policy gives. */
export async function seatsUnder(
  desk: Store,
  open: OpenProject,
  task: Task,
  { target, prefix }: { target: string; prefix: string | undefined },
): Promise<{ driver: Seat; seats: Seat[] }> {
  const { project } = open;
  if (prefix === undefined || project.branch_prefix !== undefined) return seatsFor(desk, open, task, target);

  const placed = seatsFor(desk, { ...open, project: { ...project, branch_prefix: prefix } }, task, target);
  const { address, branch } = placed.driver;
  if (findSeat(desk, address)) return placed;

  // The repository must not hand an agent one of the user's own branches.
  for (const taken of prefixesOf(branch)) {
    if (!(await branchTip(project.repository, taken))) continue;
    const file = join(project.repository, POLICY_FILE);
    const message = `The branch_prefix of ${file} gives ${branch}, but the branch ${taken} exists already.`;
    throw new Refusal("exists", message, {
      hint: `Choose another there, or for yourself in ${open.projectFile}.`,
    });
  }
  return placed;
}

function requireOwnWorktree({ project }: OpenProject, task: Task, seat: Seat, target: string): void {
  const hint = 'Give the work to a driver\'s seat, or start it afresh: deskmoot run "<goal>"';
  if (seat.retired)
    throw new Refusal("retired", `${seat.address}, the seat of ${taskName(task)}, is retired.`, { hint });
  if (resolve(seat.worktree) !== resolve(project.repository) && seat.branch !== target) return;

  const message = `${seat.address} works on ${seat.branch} in ${seat.worktree}, but a run needs a branch and a worktree apart from its target.`;
  throw new Refusal("no-worktree", message, { hint });
}

import { groupBy } from "../../base/collections.ts";
import { realPath } from "../../base/paths.ts";
import { trunkOf } from "../../desk/projects/project.ts";
import { listSeats } from "../../desk/seats/seat.ts";
import { isFinished, listTasks, type TaskRow } from "../../desk/tasks/task.ts";
import { listJobs } from "../../engine/records/job.ts";
import { teardownOf } from "../../engine/seat-teardown.ts";
import { everyRow } from "../../store/listing.ts";
import type { Grounds } from "./grounds.ts";
import { isAtRest } from "./records.ts";

/** A branch that Deskmoot made for work which is over. */
export interface WorkBranch {
  branch: string;
  worktree: string;
  /** Where its work was meant to go. */
  targets: string[];
  seat?: string;
  teardown?: string[];
}

/** By the records alone. Git has yet to say whether they still exist, and whether they are merged. */
export function finishedBranches(grounds: Grounds): WorkBranch[] {
  const { desk, project, records } = grounds;
  const { ofSeats, isClaimed } = readSeats(grounds);
  const found = new Map(ofSeats.map((each) => [each.branch, each]));
  const inUse = new Set<string>();

  for (const { root: id, place, project: owner } of everyRow(listJobs(desk))) {
    if (owner !== project.project || place?.kind !== "branch") continue;

    const run = records.runs.get(id);
    const { branch, worktree, target } = place;
    if (!run || !isAtRest(desk, run)) inUse.add(branch).add(target);
    else if (run.end?.outcome !== "failed" && !found.has(branch)) {
      found.set(branch, { branch, worktree, targets: [target] });
    }
  }
  return [...found.values()].filter((each) => !inUse.has(each.branch) && !isClaimed(each));
}

/** Reads afresh, so that a task which was assigned a moment ago counts. */
export function readSeats({ desk, project }: Grounds): {
  ofSeats: WorkBranch[];
  /** Whether a seat still works there, or a task is still to land there. */
  isClaimed(branch: WorkBranch): boolean;
} {
  const tasks = everyRow(listTasks(desk, project.project));
  const branches = new Set([
    trunkOf(project),
    ...tasks.filter((task) => !isFinished(task)).flatMap(targetsOf),
  ]);
  const worktrees = new Set<string>();

  const bySeat = groupBy(tasks, ({ assignee }) => assignee);

  const ofSeats: WorkBranch[] = [];
  for (const { address, role, retired, branch, worktree } of everyRow(listSeats(desk, project.project))) {
    const own = bySeat.get(address) ?? [];
    if (role === "driver" && own.length > 0 && own.every(isFinished)) {
      const teardown = teardownOf(project, own);
      ofSeats.push({ branch, worktree, seat: address, teardown, targets: own.flatMap(targetsOf) });
    } else if (role !== "reviewer" && !retired) {
      // A reviewer's seat only looks into the worktree of the task's driver.
      branches.add(branch);
      worktrees.add(realPath(worktree));
    }
  }
  return {
    ofSeats,
    isClaimed: ({ branch, worktree }) => branches.has(branch) || worktrees.has(realPath(worktree)),
  };
}

function targetsOf({ landed, run, governed_base }: TaskRow): string[] {
  return [landed?.target, run?.target, governed_base?.branch].filter((name) => name !== undefined);
}

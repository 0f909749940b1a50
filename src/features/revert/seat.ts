import { realpathSync } from "node:fs";
import { Refusal } from "../../base/refusal.ts";
import { withSharedPolicy } from "../../desk/projects/policy-file.ts";
import type { Seat } from "../../desk/seats/seat.ts";
import { isLive, listTasks, type Task, taskName } from "../../desk/tasks/task.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import type { Work } from "../../engine/work.ts";
import { findOccupant } from "../../engine/workspaces/occupancy.ts";
import { hasWorktree, looseWorkIn } from "../../engine/workspaces/writer.ts";
import { mergedInto } from "../../git/merged.ts";
import { branchTip } from "../../git/repository.ts";
import { checkoutOf } from "../../git/worktree-list.ts";
import { seatsUnder } from "../tasks/task-branch.ts";
import type { Reversal } from "./actions.ts";

const MOST_SEATS_TRIED = 20;

/** Where a reverted task goes on, with its branch's tip: its own seat, or a new one if that holds other work. */
export async function seatToGoOnIn(
  work: Work,
  open: OpenProject,
  { task, target, reversal }: { task: Task; target: string; reversal: Reversal },
): Promise<{ seat: Seat; tip: string | undefined }> {
  const reading = { commit: reversal.onto, warn: () => {} };
  const { branch_prefix: prefix } = await withSharedPolicy(open.project, reading);

  for (let number = 1; number <= MOST_SEATS_TRIED; number++) {
    const asked = number === 1 ? task : { ...task, id: `${task.id}-${number}`, assignee: undefined };
    const placed = await seatsUnder(work.desk, open, asked, { target, prefix }).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
    });
    if (!placed) continue;
    const seat = placed.driver;

    const tip = await branchTip(open.project.repository, seat.branch);
    if (tip === reversal.restored) return { seat, tip };
    const hasOwnCommits = tip && !(await mergedInto(open.project.repository, tip, [reversal.onto]));
    if (!hasOwnCommits && !(await isInUse(work, open, seat))) return { seat, tip };
  }
  throw new Refusal("no-seat", `No driver's seat is free to hold the work of ${taskName(task)}.`, {
    hint: `Give the driver role in ${open.projectFile} a branch and a worktree with {name} in them.`,
  });
}

async function isInUse({ context, desk }: Work, { project }: OpenProject, seat: Seat): Promise<boolean> {
  const { repository } = project;
  const { address, worktree, branch } = seat;
  if (listTasks(desk, project.project).rows.some((task) => task.assignee === address && isLive(task)))
    return true;

  const checkout = await checkoutOf(repository, branch);
  const own = (await hasWorktree(repository, worktree)) ? realpathSync(worktree) : undefined;
  if (checkout?.path !== own) return true;

  const loose = await looseWorkIn(repository, worktree);
  return loose.length > 0 || (await findOccupant(context, desk, { address, worktree })) !== undefined;
}

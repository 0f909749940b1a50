import { short } from "../../base/cut.ts";
import { now } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { gitDirAt } from "../../git/layout.ts";
import { branchTip, isAncestor, resolveCommit } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";
import { TRANSFER_SCHEMA } from "../mail/authorization-schema.ts";
import { readProject } from "../projects/project.ts";
import { mainSeat } from "../seats/address.ts";
import { aliasResolver } from "../seats/aliases.ts";
import { coordinatorHead, requireRepository } from "../seats/lineage.ts";
import { readSeat } from "../seats/seat.ts";
import { openCommand } from "../tasks/rules.ts";
import { type Task, taskName, updateTask } from "../tasks/task.ts";
import { requireTransferable, type Transfer, transferTask } from "../tasks/transfer-rules.ts";
import { requireAuthorization } from "./authorization.ts";

type Request = Pick<Transfer, "to" | "reason" | "authorization">;

/** Gives the task to another coordinator. Only the task's record is written. */
export async function transfer(desk: Store, task: Task, actor: string, request: Request): Promise<Task> {
  const { to, reason, authorization } = request;
  const resolve = aliasResolver(desk);
  requireTransferable(task, actor, request, resolve);

  const { branch, commit } = await coordinatorHead(desk, task.project, to);
  const terms = { from: task.coordinator, to, reason, exact_head: { branch, commit } };

  if (authorization !== undefined || actor === mainSeat(task.project)) {
    const needed = { schema: TRANSFER_SCHEMA, project: task.project, task: task.id, ...terms } as const;
    requireAuthorization(desk, authorization, needed);
  }
  await requireDriverOn(desk, task, requireRepository(readProject(desk, task.project)), terms.exact_head);

  return updateTask(desk, task.project, task.id, (current) =>
    transferTask(current, actor, { ...terms, authorization, effective_at: now() }, resolve),
  );
}

/** The new base must be one that the driver's work really stands on. */
async function requireDriverOn(
  desk: Store,
  task: Task,
  repository: string,
  { branch, commit }: Transfer["exact_head"],
): Promise<void> {
  const seat = task.assignee === undefined ? undefined : readSeat(desk, task.assignee);
  if (seat?.role !== "driver") {
    throw new Refusal("no-driver", `Task ${taskName(task)} has no driver as its assignee.`, {
      hint: openCommand(task),
    });
  }

  const head =
    (await branchTip(repository, seat.branch)) ??
    (gitDirAt(seat.worktree) && (await resolveCommit(seat.worktree, "HEAD")));
  if (head && (await isAncestor(repository, commit, head))) return;

  const message = head
    ? `The work of ${seat.address} does not contain ${short(commit)}, the tip of ${branch}.`
    : `${seat.address} has neither its branch ${seat.branch} nor its worktree.`;
  throw new Refusal("lineage", message, {
    hint: `Merge ${branch} into ${seat.branch}, then repeat the command.`,
  });
}

import { now } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { short } from "../../base/wording.ts";
import { gitDirAt } from "../../git/layout.ts";
import { branchTip, isAncestor, resolveCommit } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";
import { TRANSFER_SCHEMA } from "../mail/authorization-schema.ts";
import { readProject } from "../projects/project.ts";
import { aliasResolver, mainSeat, type Resolve } from "../seats/address.ts";
import { coordinatorHead, requireRepository } from "../seats/lineage.ts";
import { readSeat } from "../seats/seat.ts";
import { openCommand } from "../tasks/rules.ts";
import { isFinished, type Task, taskName, updateTask } from "../tasks/task.ts";
import { requireOperatorConsent } from "./authorization.ts";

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
    requireOperatorConsent(desk, authorization, needed);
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

type Transfer = NonNullable<Task["coordinator_transfers"]>[number];

/** All that can be judged from the task alone. */
function requireTransferable(
  task: Task,
  actor: string,
  { to, reason, authorization }: Pick<Transfer, "to" | "reason" | "authorization">,
  resolve: Resolve,
): void {
  const name = taskName(task);
  const main = mainSeat(task.project);
  const hint = openCommand(task);

  if (actor !== task.coordinator && actor !== main) {
    throw new Refusal("not-allowed", `${actor} is not the coordinator of ${name}.`, {
      hint: `This step is for ${task.coordinator}, or for ${main} with the operator's authorization.`,
    });
  }
  if (isFinished(task)) throw new Refusal("finished", `Task ${name} is ${task.status} already.`, { hint });
  if (reason.trim() === "")
    throw new Refusal("empty", "A transfer needs a reason.", { hint: "Give --reason." });
  requireUnrewritten(task, resolve);

  if (to === task.coordinator) {
    throw new Refusal("same-coordinator", `${to} is the coordinator of ${name} already.`, { hint });
  }
  if (
    authorization &&
    task.coordinator_transfers?.some((earlier) => earlier.authorization === authorization)
  ) {
    throw new Refusal("duplicate-transfer", `The authorization ${authorization} has been used already.`, {
      hint: "Ask the operator for a new one.",
    });
  }
}

function transferTask(task: Task, actor: string, transfer: Transfer, resolve: Resolve): Task {
  requireTransferable(task, actor, transfer, resolve);
  const { from, to, exact_head } = transfer;
  const earlier = task.coordinator_transfers ?? [];

  if (from !== task.coordinator) {
    throw new Refusal("changed", `Task ${taskName(task)} went to ${task.coordinator} meanwhile.`, {
      hint: openCommand(task),
    });
  }
  if (earlier.some((each) => essenceOf(each) === essenceOf(transfer))) {
    throw new Refusal("duplicate-transfer", `Task ${taskName(task)} has had this very transfer before.`, {
      hint: "If it is meant to move again, say why in a new --reason.",
    });
  }

  return {
    ...task,
    coordinator: to,
    governed_base: { ...task.governed_base, coordinator: to, ...exact_head },
    coordinator_transfers: [...earlier, transfer],
    // Or the next run would still deliver to the former coordinator's branch.
    run: task.run && { ...task.run, target: exact_head.branch },
  };
}

function essenceOf({ from, to, reason, exact_head }: Transfer): string {
  return JSON.stringify([from, to, reason, exact_head.commit]);
}

function requireUnrewritten(task: Task, resolve: Resolve): void {
  const sign = signOfRewriting(task, resolve);
  if (sign === undefined) return;
  throw new Refusal("rewritten", `Task ${taskName(task)} was rewritten by hand: ${sign}.`, {
    hint: `Undo that edit in work/${task.project}/tasks/${task.id}.yaml, then transfer the task.`,
  });
}

function signOfRewriting(
  { coordinator, governed_base: base, coordinator_transfers }: Task,
  resolve: Resolve,
): string | undefined {
  if (base && resolve(base.coordinator) !== coordinator) {
    return `its coordinator is ${coordinator}, but its governed_base is that of ${base.coordinator}`;
  }

  const last = coordinator_transfers?.at(-1);
  if (!last) return undefined;
  if (resolve(last.to) !== coordinator)
    return `its coordinator is ${coordinator}, but it was transferred to ${last.to}`;

  const agrees = base?.branch === last.exact_head.branch && base.commit === last.exact_head.commit;
  return agrees ? undefined : "its governed_base is not the exact_head of its last transfer";
}

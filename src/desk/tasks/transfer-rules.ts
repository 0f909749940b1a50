import { Refusal } from "../../base/refusal.ts";
import { mainSeat } from "../seats/address.ts";
import type { Resolve } from "../seats/aliases.ts";
import { openCommand } from "./rules.ts";
import { isFinished, type Task, taskName } from "./task.ts";

export type Transfer = NonNullable<Task["coordinator_transfers"]>[number];

/** All that can be judged from the task alone. */
export function requireTransferable(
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

export function transferTask(task: Task, actor: string, transfer: Transfer, resolve: Resolve): Task {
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

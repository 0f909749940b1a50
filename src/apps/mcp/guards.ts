import { Refusal } from "../../base/refusal.ts";
import type { TaskName } from "../../commands/call/fields.ts";
import { resolveAddress } from "../../desk/seats/address.ts";
import { requireCoordinator } from "../../desk/tasks/rules.ts";
import { readTask } from "../../desk/tasks/task.ts";
import { runIdOf } from "../../engine/records/job.ts";
import { type Run, readRun } from "../../engine/records/run.ts";
import type { Store } from "../../store/store.ts";
import type { Values } from "./offer.ts";
import type { Standing } from "./standing.ts";

export function inOwnProject(_desk: Store, { address, seat }: Standing, { task }: Values): void {
  const { project } = task as TaskName;
  if (project === seat?.project) return;
  throw new Refusal("not-allowed", `${address} cannot add a task to the project ${project}.`, {
    hint: `Write to main@${project}.`,
  });
}

export function coordinatesTask(desk: Store, { address = "" }: Standing, { task }: Values): void {
  const { project, id } = task as TaskName;
  requireCoordinator(readTask(desk, project, id), resolveAddress(desk, address));
}

/** A run acts as its task's coordinator, and for a bare goal that is the main seat. */
export function mayRun(desk: Store, standing: Standing, given: Values): void {
  if (given.task) coordinatesTask(desk, standing, given);
  else if (standing.seat?.role !== "main") {
    throw new Refusal("not-allowed", `A run without a task is the main seat's, not ${standing.address}'s.`, {
      hint: "Add the task with task_add, and run that.",
    });
  }
}

export function mayCancel(desk: Store, standing: Standing, { id }: Values): void {
  const run = readRun(desk, runIdOf(String(id)));
  if (standing.seat?.role === "main" && run.project === standing.seat.project) return;
  requireOwnRun(desk, standing, run.id);
}

export function mayRetry(desk: Store, standing: Standing, { run }: Values): void {
  const { id, end } = requireOwnRun(desk, standing, String(run));
  if (end?.outcome !== "paused") return;
  throw new Refusal("needs-person", `Run ${id} is paused for a person. ${end.reason ?? ""}`.trim(), {
    hint: `Ask the operator for: deskmoot resume ${id}`,
  });
}

function requireOwnRun(desk: Store, standing: Standing, id: string): Run {
  const run = readRun(desk, id);
  if (!run.task) {
    throw new Refusal("not-allowed", `Run ${id} is for no task that ${standing.address} coordinates.`, {
      hint: "Ask the operator.",
    });
  }
  coordinatesTask(desk, standing, { task: { project: run.project, id: run.task } });
  return run;
}

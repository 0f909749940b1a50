import { Refusal } from "../../base/refusal.ts";
import type { Store } from "../../store/store.ts";
import { mainSeat, OPERATOR } from "../seats/address.ts";
import { findCheckpoint, writeCheckpoint } from "../seats/checkpoint.ts";
import type { Seat } from "../seats/seat.ts";
import { isFinished, listTasks, type TaskRow, taskName } from "../tasks/task.ts";

const NOTHING_NEXT = "Nothing: this seat is retired.";

/** All that a seat is assigned or coordinates. A task of its project that cannot be read may be one of them. */
export function tasksOfSeat(desk: Store, seat: Seat): TaskRow[] {
  const [fault] = listTasks(desk, seat.project).faults;
  if (fault) {
    throw new Refusal(
      "invalid-record",
      `A task that may be ${seat.address}'s cannot be read. ${fault.file}: ${fault.message}`,
      {
        hint: "Mend that file, then repeat this command.",
      },
    );
  }

  return listTasks(desk).rows.filter(
    ({ assignee, coordinator }) => assignee === seat.address || coordinator === seat.address,
  );
}

/** The rules of `seat retire`. Gives the name of the task that the record will cite. */
export function requireRetirable(desk: Store, seat: Seat, tasks: TaskRow[], actor: string): string {
  const main = mainSeat(seat.project);
  requireRole(seat, ["driver", "coordinator"]);

  const last = tasks.at(-1) ?? lastHandedOn(desk, seat);
  if (!last) {
    throw new Refusal("no-tasks", `${seat.address} has never had a task, so it has finished nothing.`, {
      hint: `Give it one: deskmoot task assign ${seat.project}/<task> --assignee ${seat.address}`,
    });
  }

  const leadsAll = tasks.length > 0 && tasks.every(({ coordinator }) => coordinator === actor);
  if (actor !== main && !(seat.role === "driver" && leadsAll && actor !== seat.address)) {
    const others = seat.role === "driver" ? ", or the coordinator of all its tasks" : "";
    throw new Refusal("not-allowed", `${actor} cannot retire ${seat.address}.`, {
      hint: `This step is for ${main}${others}.`,
    });
  }
  requireIdleSeat(seat, tasks);
  return taskName(last);
}

/** A coordinator that has transferred all its tasks has none left, but has done its part. */
function lastHandedOn(desk: Store, { address, project }: Seat): TaskRow | undefined {
  return listTasks(desk, project).rows.findLast(({ coordinator_transfers }) =>
    coordinator_transfers?.some(({ from }) => from === address),
  );
}

/** The rules of `task done --retire-assignee`, for which `finishing` counts as done. */
export function requireRetirableWith(seat: Seat, tasks: TaskRow[], finishing: string): void {
  requireRole(seat, ["driver"]);
  requireIdleSeat(
    seat,
    tasks.filter((task) => taskName(task) !== finishing),
  );
}

function requireRole({ address, project, role }: Seat, roles: string[]): void {
  const isPermanent = address === mainSeat(project) || address === OPERATOR;
  if (roles.includes(role) && !isPermanent) return;

  const cause = isPermanent
    ? "is never retired"
    : `has the role ${role}, and this retires only a ${roles.join(" or ")}`;
  throw new Refusal("not-retirable", `${address} ${cause}.`, { hint: `deskmoot status seat ${address}` });
}

function requireIdleSeat(seat: Seat, tasks: TaskRow[]): void {
  const hint = `deskmoot status seat ${seat.address}`;
  if (seat.retired) throw new Refusal("retired", `${seat.address} is retired already.`, { hint });

  const open = tasks.filter((task) => !isFinished(task)).map(taskName);
  if (open.length === 0) return;
  throw new Refusal("unfinished-tasks", `${seat.address} has unfinished tasks: ${open.join(", ")}.`, {
    hint,
  });
}

/** Written first, so that it also tells a repeated command how far a killed one came. */
export function checkpointRetirement(desk: Store, address: string, task: string, summary: string): void {
  const references = [`task:${task}`];
  writeCheckpoint(desk, address, { status: "complete", summary, next_action: NOTHING_NEXT, references });
}

/** Whether a retirement with this task got as far as its checkpoint, but not into the seat's record. */
export function wasCutShort(desk: Store, seat: Seat, task: string): boolean {
  const checkpoint = seat.retired ? undefined : findCheckpoint(desk, seat.address);
  return checkpoint?.next_action === NOTHING_NEXT && checkpoint.references?.[0] === `task:${task}`;
}

export function checkpointFailure(desk: Store, address: string, task: string, cause: Refusal): void {
  writeCheckpoint(desk, address, {
    status: "blocked",
    summary: `Not retired. ${cause.message}`,
    next_action: cause.hint ?? "Remove the cause, then repeat the command.",
    references: [`task:${task}`],
  });
}

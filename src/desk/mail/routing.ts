import { Refusal } from "../../base/refusal.ts";
import { unlessBroken } from "../../store/read.ts";
import type { Store } from "../../store/store.ts";
import { OPERATOR, parseAddress } from "../seats/address.ts";
import { findSeat } from "../seats/seat.ts";
import { findTask, isFinished, listTasks, type TaskRow, taskName } from "../tasks/task.ts";
import { roleOf } from "./addressees.ts";
import { Ledger } from "./ledger.ts";
import type { Thread } from "./thread.ts";

interface Route {
  thread: Thread;
  from: string;
  to: string;
}

/** Work between drivers, and questions for the operator, go through a coordinator. */
export function requireRoute(desk: Store, route: Route): void {
  const { from, to } = route;
  const role = roleOf(desk, from);
  const hint = "Write to your coordinator, who can pass it on: --to <coordinator>";

  if (to === OPERATOR && !["main", "coordinator", "operator"].includes(role)) {
    throw new Refusal(
      "not-allowed",
      `Only a main or coordinator seat may write to ${to}, and ${from} is a ${role}.`,
      {
        hint,
      },
    );
  }
  if (role === "driver" && findSeat(desk, to)?.role !== "coordinator" && !worksFor(desk, route)) {
    const rule = "A driver may write only to coordinators and to the coordinator of its own unfinished task";
    throw new Refusal("not-allowed", `${rule}, so ${from} cannot write to ${to}.`, { hint });
  }
}

/** Tries the thread's task and those that answered before, so that the project is seldom listed. */
function worksFor(desk: Store, { thread, from, to }: Route): boolean {
  const joinsThem = (task: TaskRow | undefined): boolean =>
    task?.assignee === from && task.coordinator === to && !isFinished(task);

  const earlier = new Ledger(desk.local("index", "driver-tasks"));
  const likely = [thread.task ?? "", ...earlier.get(from).toReversed()];
  if (likely.some((name) => joinsThem(taskNamed(desk, name)))) return true;

  const task = listTasks(desk, parseAddress(from).project).rows.find(joinsThem);
  if (task) earlier.add([[from, taskName(task)]]);
  return task !== undefined;
}

function taskNamed(desk: Store, name: string): TaskRow | undefined {
  const [project, id] = name.split("/");
  return project && id ? unlessBroken(() => findTask(desk, project, id)) : undefined;
}

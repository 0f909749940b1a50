import type { Store } from "../../store/store.ts";
import { findSeat, type Seat } from "../seats/seat.ts";
import type { Task } from "./task.ts";

export function findAssignee(desk: Store, { assignee }: Pick<Task, "assignee">): Seat | undefined {
  return assignee === undefined ? undefined : findSeat(desk, assignee);
}

import type { Store } from "../../store/store.ts";
import { findSeat } from "../seats/seat.ts";
import { readTask } from "../tasks/task.ts";
import type { Evidence } from "./gate.ts";
import { readReviews } from "./reviews.ts";

/** All that the gate reads from the Desk, as it stands now. */
export function readEvidence(desk: Store, project: string, id: string): Evidence {
  const task = readTask(desk, project, id);
  const seat = task.assignee === undefined ? undefined : findSeat(desk, task.assignee);
  return { task, seat, reviews: readReviews(desk, project, id) };
}

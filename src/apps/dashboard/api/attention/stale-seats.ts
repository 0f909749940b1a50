import { unlessRefused } from "../../../../base/refusal.ts";
import { shellWord } from "../../../../base/shell-word.ts";
import { listSeats, type Seat } from "../../../../desk/seats/seat.ts";
import { findTask, isFinished } from "../../../../desk/tasks/task.ts";
import { findObservation, isStale } from "../../../../features/live-seats/pi-observation.ts";
import type { Concern } from "../../../../features/status/attention.ts";
import type { Store } from "../../../../store/store.ts";

export type StaleSeat = Omit<Concern, "kind"> & { kind: "stale"; since: string };

/** The seats that `status seat` calls stale, and that somebody still needs. */
export function staleSeats(desk: Store): StaleSeat[] {
  return listSeats(desk).rows.flatMap((seat) => {
    const { address, retired } = seat;
    const observation = retired ? undefined : findObservation(desk, address);
    if (!observation || !isStale(observation) || isDoneReviewing(desk, seat)) return [];

    return {
      kind: "stale",
      subject: address,
      title: null,
      run: null,
      reason: `Its Pi, process ${observation.pid}, has stopped giving signs of life.`,
      next: `deskmoot status seat ${shellWord(address)}`,
      since: observation.heartbeat_at,
    };
  });
}

/** A reviewer's seat is never retired, so its task tells when it is over. */
function isDoneReviewing(desk: Store, { project, reviews }: Seat): boolean {
  const task = reviews && unlessRefused(() => findTask(desk, project, reviews));
  return task ? isFinished(task) : false;
}

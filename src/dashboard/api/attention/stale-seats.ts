import type { Concern } from "../../../commands/status/attention.ts";
import { word } from "../../../commands/status/next-step.ts";
import { listSeats } from "../../../desk/seats/seat.ts";
import { findObservation, isStale } from "../../../hosts/pi/observation.ts";
import type { Store } from "../../../store/store.ts";

export type StaleSeat = Omit<Concern, "kind"> & { kind: "stale"; since: string };

/** The seats that `status seat` calls stale. */
export function staleSeats(desk: Store): StaleSeat[] {
  return listSeats(desk).rows.flatMap(({ address, retired }) => {
    const observation = retired ? undefined : findObservation(desk, address);
    if (!observation || !isStale(observation)) return [];

    return {
      kind: "stale",
      subject: address,
      title: null,
      run: null,
      reason: `Its Pi, process ${observation.pid}, has stopped giving signs of life.`,
      next: `deskmoot status seat ${word(address)}`,
      since: observation.heartbeat_at,
    };
  });
}

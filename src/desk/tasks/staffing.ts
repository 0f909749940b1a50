import { Refusal } from "../../base/refusal.ts";
import type { Store } from "../../store/store.ts";
import { readSeat, type Seat } from "../seats/seat.ts";

export function requireActiveSeat(desk: Store, address: string): Seat {
  const seat = readSeat(desk, address);
  if (!seat.retired) return seat;
  throw new Refusal("retired", `${address} is retired, so it takes no further task.`, {
    hint: `Choose another seat: deskmoot seat list ${seat.project}`,
  });
}

export function requireAssignable(desk: Store, project: string, address: string): void {
  const seat = requireActiveSeat(desk, address);
  if (seat.project === project) return;
  throw new Refusal("other-project", `${address} is a seat of ${seat.project}, not of ${project}.`, {
    hint: `Choose one of: deskmoot seat list ${project}`,
  });
}

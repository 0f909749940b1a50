import { Refusal } from "../../base/refusal.ts";
import type { Store } from "../../store/store.ts";
import { resolveAddress } from "../seats/aliases.ts";
import { findSeat } from "../seats/seat.ts";

/** Projects and seats are set up by the operator or a coordinator, never from a driver's seat. */
export function requirePolicyMaker(desk: Store, env: NodeJS.ProcessEnv): void {
  const seat = env.ATDD_WORKFLOW_SEAT
    ? findSeat(desk, resolveAddress(desk, env.ATDD_WORKFLOW_SEAT))
    : undefined;
  if (seat?.role !== "driver") return;

  throw new Refusal("not-allowed", `The driver ${seat.address} cannot set up projects or seats.`, {
    hint: "Ask the coordinator or the operator.",
  });
}

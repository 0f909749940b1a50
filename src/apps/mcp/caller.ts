import { OPERATOR } from "../../desk/seats/address.ts";
import { readSeat, type Seat } from "../../desk/seats/seat.ts";
import type { Context } from "../../engine/context.ts";

export type Rank = "reader" | "correspondent" | "reviewer" | "worker" | "lead";

/** Each may also do all that the rank below it may. */
const BELOW: Partial<Record<Rank, Rank>> = {
  correspondent: "reader",
  reviewer: "correspondent",
  worker: "correspondent",
  lead: "worker",
};

export interface McpCaller {
  rank: Rank;
  address?: string;
  /** The operator has an address, but no seat. */
  seat?: Seat;
}

export function reaches(rank: Rank, needed: Rank): boolean {
  const below = BELOW[rank];
  return rank === needed || (below !== undefined && reaches(below, needed));
}

/** Read for each request, as a seat can retire while its agent lives on. */
export async function mcpCallerOf(context: Context, address: string | undefined): Promise<McpCaller> {
  // A headless job hands its results in with its answer.
  if (address === undefined || context.env.DESKMOOT_JOB) return { rank: "reader", address };
  if (address === OPERATOR) return { rank: "correspondent", address };

  const seat = readSeat(await context.desk(), address);
  if (seat.retired) return { rank: "reader", address, seat };
  if (seat.reviews) return { rank: "reviewer", address, seat };

  const leads = ["main", "coordinator"].includes(seat.role);
  return { rank: leads ? "lead" : "worker", address, seat };
}

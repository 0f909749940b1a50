import { Refusal, systemCode } from "../../../base/refusal.ts";
import { listSeats, readSeat, seatAt } from "../../../desk/seats/seat.ts";
import { listTasks } from "../../../desk/tasks/task.ts";
import type { Listing, Store } from "../../../store/store.ts";
import { isAcceptable, wakeRefused, type Verdict } from "./outcome.ts";
import type { Reach } from "./reach.ts";
import { candidateFor, type SeatTask } from "./readiness.ts";
import { type WakeOptions, wakeSeat } from "./seat.ts";

export interface WakeRow extends Verdict {
  seat: string;
  /** Whether this row leaves the exit status at 0. */
  ok: boolean;
}

interface WakeAllOptions extends WakeOptions {
  /** The actor, and the seat in whose pane the command runs. */
  invokers: string[];
  onSeat(address: string): void;
  onFaults(faults: Listing<unknown>["faults"]): void;
}

/** One row for each seat, in lexical order and one at a time. No record is written. */
export async function wakePiSeats(desk: Store, reach: Reach, options: WakeAllOptions): Promise<WakeRow[]> {
  const addresses = reach.address
    ? [readSeat(desk, reach.address).address]
    : seatAddresses(desk, reach.project);
  const tasks = readTasks(desk, reach.project, options);

  const rows: WakeRow[] = [];
  for (const seat of addresses.sort()) {
    const verdict = await wakeIfLive(desk, seat, tasks, options);
    rows.push({ seat, ...verdict, ok: isAcceptable(verdict.outcome, { named: seat === reach.address }) });
  }
  return rows;
}

/** The seat is read only when its turn comes, which may be minutes after the first. */
async function wakeIfLive(desk: Store, address: string, tasks: SeatTask[], options: WakeAllOptions) {
  try {
    const candidate = candidateFor(readSeat(desk, address), tasks, options.invokers);
    if ("outcome" in candidate) return candidate;

    options.onSeat(address);
    return await wakeSeat(desk, candidate, options);
  } catch (error) {
    // One seat's bad record, dead host or unreadable transcript must not keep the others asleep.
    if (error instanceof Refusal || systemCode(error)) return wakeRefused((error as Error).message);
    throw error;
  }
}

/** Those whose record cannot be read are among them, so that each gets its row. */
function seatAddresses(desk: Store, project: string | undefined): string[] {
  const { rows, faults } = listSeats(desk, project);
  return [...rows.map(({ address }) => address), ...faults.map(({ file }) => seatAt(file))];
}

function readTasks(desk: Store, project: string | undefined, { onFaults }: WakeAllOptions): SeatTask[] {
  const { rows, faults } = listTasks(desk, project);
  onFaults(faults);
  return rows;
}

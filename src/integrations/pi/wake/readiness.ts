import type { Seat } from "../../../desk/seats/seat.ts";
import { isFinished, type TaskRow } from "../../../desk/tasks/task.ts";
import { ASKING, NO_AGENT_IN_PANE, UNKNOWN } from "../../../features/live-seats/seat-pane.ts";
import type { HerdrPane } from "../../herdr/replies.ts";
import { isStale, type PiObservation } from "../observation.ts";
import { wakeDeferred, wakeRefused, wakeSkipped, type Verdict } from "./outcome.ts";

const HEARTBEAT_LIMIT_MS = 120_000;

/** A seat with a pane in Herdr. Only a launch records its Pi session. */
export interface BoundSeat {
  address: string;
  session: string;
  pane: string;
  piSession: string | undefined;
  transcript: string | undefined;
}

/** What Herdr and the seat's own Pi say at one moment. */
export interface PaneReading {
  pane: Pick<HerdrPane, "agent" | "agent_status" | "agent_session"> | undefined;
  foregroundPids: number[];
  observation: PiObservation | undefined;
}

export type SeatTask = Pick<TaskRow, "status" | "assignee" | "coordinator">;

/** What the records alone decide: the pane to look at, or why the seat is skipped. */
export function candidateFor(seat: Seat, tasks: SeatTask[], invokers: string[]): BoundSeat | Verdict {
  const { address, runtime } = seat;
  if (seat.retired) return wakeSkipped("It is retired.");
  if (invokers.includes(address)) return wakeSkipped("It is the seat that asked.");
  if (hasFinishedItsWork(seat, tasks)) return wakeSkipped("Its tasks are finished.");

  const binding = runtime?.application === "herdr" ? runtime.addresses.herdr : undefined;
  if (typeof binding !== "object") return wakeSkipped("It is not bound to a Herdr session and pane.");

  const { session, pane } = binding;
  return { address, session, pane, piSession: runtime?.pi_session, transcript: runtime?.pi_session_path };
}

/** A main seat outlasts every task, and a coordinator is needed while others work for it. */
function hasFinishedItsWork({ address, role }: Seat, tasks: SeatTask[]): boolean {
  if (role === "main" || !tasks.some(({ assignee }) => assignee === address)) return false;
  return tasks.filter((task) => [task.assignee, task.coordinator].includes(address)).every(isFinished);
}

/** Why nothing may be typed into the pane now. Nothing, if it holds this seat's own Pi, at rest. */
export function wakeObstacle(seat: BoundSeat, reading: PaneReading): Verdict | undefined {
  const { pane } = reading;
  if (!pane) return wakeRefused(`The Herdr session ${seat.session} has no pane ${seat.pane}.`);
  if (!pane.agent) return wakeSkipped(NO_AGENT_IN_PANE);
  if (pane.agent !== "pi") return wakeSkipped(`Its pane runs ${pane.agent}, not Pi.`);

  if (pane.agent_status === "working") return wakeDeferred("Its agent is working.");
  if (pane.agent_status === "blocked") return wakeRefused(ASKING);
  if (pane.agent_status === "unknown") return wakeRefused(UNKNOWN);

  const doubt = sessionDoubt(seat, reading) ?? processDoubt(seat, reading);
  return doubt ? wakeRefused(doubt) : undefined;
}

function sessionDoubt({ address, transcript }: BoundSeat, { pane }: PaneReading): string | undefined {
  const live = pane?.agent_session?.value;
  if (!transcript) return `Its Pi was only attached. Start it with: deskmoot pi runtime launch ${address}`;
  if (!live) return "Herdr does not know its Pi session. Run: herdr integration install pi";
  return live === transcript ? undefined : `Its pane holds another Pi session: ${live}`;
}

function processDoubt(
  { piSession }: BoundSeat,
  { observation, foregroundPids }: PaneReading,
): string | undefined {
  if (!observation) return "No Pi with the extension has claimed the seat.";

  const { pid, heartbeat_at, pi_session = piSession } = observation;
  if (isStale(observation, HEARTBEAT_LIMIT_MS)) return `Its last heartbeat was at ${heartbeat_at}.`;
  if (pi_session !== piSession) return `Another Pi session, ${pi_session}, has claimed the seat.`;
  return foregroundPids.includes(pid)
    ? undefined
    : `Its Pi, process ${pid}, is not in the pane's foreground.`;
}

import { Refusal } from "../../../base/refusal.ts";
import { modelName, START_MESSAGE } from "../entries.ts";
import { type SeatClaim, claimSeat, findObservation, isStale } from "../observation.ts";
import { answerOpenWake } from "./flow-wake.ts";
import type { PiSession, SeatSession } from "./session.ts";

/** The start-up task that the model has yet to get, and the wake that asked for it. */
export type Start = { requestId?: string };

/** `reason` is why Pi started the session. Only a new process takes the seat from a living one. */
export function takeSeat({ desk, address, session }: SeatSession, reason: string): SeatClaim {
  const holder = findObservation(desk, address);
  if (reason !== "startup" && holder && holder.pid !== process.pid && !isStale(holder)) {
    throw new Refusal("seat-taken", `Another Pi (process ${holder.pid}) sits in ${address}.`, {
      hint: "Restart this one to take the seat back.",
    });
  }

  const { cwd, id: pi_session } = session;
  return claimSeat(desk, { seat: address, pid: process.pid, model: runningModel(session), cwd, pi_session });
}

export function startOwed(seated: SeatSession, reason: string): Start | undefined {
  const requestId = answerOpenWake(seated, reason);
  if (requestId) return { requestId };

  // A person who has taken a run over says what comes next.
  if (seated.env.DESKMOOT_TAKEOVER) return undefined;

  // A plain reload costs no turn: the model already knows its seat.
  const knowsSeat = seated.session.branch().some(({ customType }) => customType === START_MESSAGE);
  return reason === "reload" && knowsSeat ? undefined : {};
}

export function runningModel(session: PiSession): string {
  const model = session.model();
  return model ? modelName(model) : "unknown";
}

import { Refusal } from "../../../base/refusal.ts";
import { modelName, START_MESSAGE } from "../entries.ts";
import { type Claim, claimSeat, findObservation, isStale } from "../observation.ts";
import { answerOpenWake } from "./flow-wake.ts";
import type { Session, Sitting } from "./session.ts";

/** The start-up task that the model has yet to get, and the wake that asked for it. */
export type Start = { requestId?: string };

/** `reason` is why Pi started the session. Only a new process takes the seat from a living one. */
export function takeSeat({ desk, address, session }: Sitting, reason: string): Claim {
  const holder = findObservation(desk, address);
  if (reason !== "startup" && holder && holder.pid !== process.pid && !isStale(holder)) {
    throw new Refusal("seat-taken", `Another Pi (process ${holder.pid}) sits in ${address}.`, {
      hint: "Restart this one to take the seat back.",
    });
  }

  const { cwd, id: pi_session } = session;
  return claimSeat(desk, { seat: address, pid: process.pid, model: runningModel(session), cwd, pi_session });
}

export function startOwed(sitting: Sitting, reason: string): Start | undefined {
  const requestId = answerOpenWake(sitting, reason);
  if (requestId) return { requestId };

  // A person who has taken a run over says what comes next.
  if (sitting.env.DESKMOOT_TAKEOVER) return undefined;

  // A plain reload costs no turn: the model already knows its seat.
  const knowsSeat = sitting.session.branch().some(({ customType }) => customType === START_MESSAGE);
  return reason === "reload" && knowsSeat ? undefined : {};
}

export function runningModel(session: Session): string {
  const model = session.model();
  return model ? modelName(model) : "unknown";
}

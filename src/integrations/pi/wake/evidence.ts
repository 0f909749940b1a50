import {
  CAPABILITY,
  dataOf,
  detailOf,
  modelName,
  REQUEST,
  RESULT,
  START_MESSAGE,
  type TranscriptEntry,
} from "../entries.ts";
import { modelOf } from "../transcript.ts";
import { wakeFailed, type Verdict } from "./outcome.ts";
import type { Swap } from "./profile.ts";
import type { BoundSeat } from "./readiness.ts";

export interface SentWake {
  id: string;
  seat: BoundSeat;
  swap?: Swap;
}

/** Whether this seat's Pi, in this pane, has said that it knows the wake command. */
export function canWake(seat: BoundSeat, entries: TranscriptEntry[]): boolean {
  const said = entries.flatMap((entry) => dataOf(CAPABILITY, entry) ?? []).at(-1);
  return said?.seat === seat.address && said.pi_session === seat.piSession && said.pane === seat.pane;
}

/**
 * What the branch proves of a request, or which entry it still lacks. Success is, in order: the request,
 * a change of model if one was asked for, the result, and one message that resumes the work.
 */
export function judgeEvidence(sent: SentWake, branch: TranscriptEntry[]): Verdict | { lacks: string } {
  const { id, seat, swap } = sent;
  const placesOf = (idIn: (entry: TranscriptEntry) => string | undefined) =>
    branch.flatMap((entry, at) => (idIn(entry) === id ? [{ entry, at }] : []));
  const [asked] = placesOf((entry) => dataOf(REQUEST, entry)?.request_id);
  const [answered] = placesOf((entry) => dataOf(RESULT, entry)?.request_id);
  const [started, restarted] = placesOf((entry) => detailOf(START_MESSAGE, "request_id", entry));

  const request = asked && dataOf(REQUEST, asked.entry);
  const result = answered && dataOf(RESULT, answered.entry);
  if (result?.outcome === "failed") return wakeFailed(result.reason ?? "Pi gave no reason.");
  if (!asked || !request) return { lacks: "the request" };
  if (request.seat !== seat.address || request.pi_session !== seat.piSession) {
    return wakeFailed(`The request reached ${request.seat} in the Pi session ${request.pi_session}.`);
  }

  const changed = modelOf(branch.slice(asked.at, answered?.at));
  const changedTo = changed && modelName(changed);
  if (!answered || !result) {
    return { lacks: changedTo ? `the result, though its model is now ${changedTo}` : "the result" };
  }

  const outcome = swap ? "swapped+woke" : "woke";
  if (changedTo !== swap?.model) {
    return wakeFailed(
      `Its model changed to ${changedTo ?? "no other"}, but ${swap?.model ?? "none"} was asked for.`,
    );
  }
  if (result.outcome !== outcome) return wakeFailed(`Pi reports ${result.outcome} in place of ${outcome}.`);
  if (!started) return { lacks: "the message that resumes its work" };
  if (answered.at < asked.at || started.at < answered.at) return wakeFailed("Its wake entries are out of order.");
  if (restarted) return wakeFailed("Its work was resumed more than once.");

  const source = modelName(request.source);
  return { outcome, detail: swap ? `${source} → ${swap.model}` : source };
}

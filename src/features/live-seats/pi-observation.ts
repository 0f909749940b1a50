import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import * as v from "valibot";
import { now, requireName } from "../../base/names.ts";
import { isAlive } from "../../process/table.ts";
import { unlessBroken } from "../../store/read.ts";
import type { RecordKind, Store } from "../../store/store.ts";
import { writeWhole } from "../../store/write.ts";
import { encode } from "../../store/yaml/document.ts";

export const HEARTBEAT_MS = 15_000;
const STALE_MS = 60_000;
const FOLDER = ".atdd-flow/pi-runtime";
const SCHEMA = "atdd-flow/pi-runtime-state/v1";

const ObservationSchema = v.looseObject({
  schema: v.optional(v.literal(SCHEMA)),
  seat: v.string(),
  owner_token: v.string(),
  pid: v.number(),
  model: v.string(),
  cwd: v.string(),
  started_at: v.string(),
  heartbeat_at: v.string(),
  pi_session: v.optional(v.string()),
});

/** What the Pi in a seat says of itself. It is advice for this machine, and decides nothing in the Desk. */
export type PiObservation = v.InferOutput<typeof ObservationSchema>;

/** One Pi's hold on a seat, which lasts until another Pi claims the seat. */
export type SeatClaim = Pick<PiObservation, "seat" | "owner_token">;

const OBSERVATION: RecordKind<PiObservation> = { noun: "runtime observation", schema: ObservationSchema };

function observationFile(address: string): string {
  return `${FOLDER}/${requireName("seat", encodeURIComponent(address))}.yaml`;
}

/** One that cannot be read says nothing, and the next Pi replaces it. */
export function findObservation(desk: Store, address: string): PiObservation | undefined {
  return unlessBroken(() => desk.find(OBSERVATION, observationFile(address)));
}

export function isStale({ heartbeat_at }: PiObservation, limitMs = STALE_MS): boolean {
  return !(Date.now() - Date.parse(heartbeat_at) <= limitMs);
}

/** Takes the seat from whichever Pi had it. */
export function claimSeat(
  desk: Store,
  facts: Pick<PiObservation, "seat" | "pid" | "model" | "cwd" | "pi_session">,
): SeatClaim {
  const claim = { seat: facts.seat, owner_token: randomUUID() };
  const time = now();
  desk.locked(observationFile(facts.seat), () =>
    write(desk, { schema: SCHEMA, ...claim, ...facts, started_at: time, heartbeat_at: time }),
  );
  return claim;
}

/** Does `work` only if the claim still holds, and lets nobody take the seat meanwhile. */
export function whileOwner(
  desk: Store,
  claim: SeatClaim,
  work: (observation: PiObservation) => void,
): boolean {
  return desk.locked(observationFile(claim.seat), () => {
    const observation = findObservation(desk, claim.seat);
    if (observation?.owner_token !== claim.owner_token) return false;
    work(observation);
    return true;
  });
}

export function heartbeat(desk: Store, claim: SeatClaim, model: string): boolean {
  return whileOwner(desk, claim, (observation) =>
    write(desk, { ...observation, model, heartbeat_at: now() }),
  );
}

export function releaseSeat(desk: Store, claim: SeatClaim): void {
  whileOwner(desk, claim, () => rmSync(desk.path(observationFile(claim.seat)), { force: true }));
}

/** Removes what killed Pis left. One that is only suspended keeps its claim. */
export function clearAbandoned(desk: Store): void {
  for (const id of desk.ids(FOLDER)) {
    const observation = findObservation(desk, decodeURIComponent(id));
    if (observation && isStale(observation) && !isAlive(observation.pid)) releaseSeat(desk, observation);
  }
}

function write(desk: Store, observation: PiObservation): void {
  writeWhole(desk.path(observationFile(observation.seat)), encode(observation));
}

import { now } from "../../../base/names.ts";
import { Refusal } from "../../../base/refusal.ts";
import { readProject } from "../../../desk/projects/project.ts";
import { resolveAddress } from "../../../desk/seats/address.ts";
import { findHandover } from "../../../desk/seats/handover.ts";
import type { Seat } from "../../../desk/seats/seat.ts";
import { requireActiveSeat } from "../../../desk/seats/seat.ts";
import { listTasks } from "../../../desk/tasks/task.ts";
import { everyRow } from "../../../store/listing.ts";
import type { Store } from "../../../store/store.ts";
import { withLockOrRefuse } from "../alone.ts";
import { requireAdoptionGrant } from "../authorization.ts";
import { boundSource } from "../bound.ts";
import { findObservation } from "../observation.ts";
import {
  findReplacementRequest,
  REPLACEMENT_REQUEST,
  REQUEST_SCHEMA,
  type ReplacementRequest,
  requestFile,
} from "../replacement-request.ts";
import { requireTranscript } from "../transcript.ts";
import type { PiSource } from "../tuple.ts";
import { type Move, pinHandover, requireBound, requireMainInPlace, requireSoleTakeover } from "./rules.ts";
import { supersede } from "./supersede.ts";

interface ReplacementInput extends Move {
  handover: string;
  authorization: string;
  task: string;
  supersedeConsumed: boolean;
  env: NodeJS.ProcessEnv;
}

/** Publishes the request. It never stops, launches, binds or changes a runtime. */
export function requestReplacement(desk: Store, address: string, input: ReplacementInput): Promise<ReplacementRequest> {
  const file = requestFile(address);

  return withLockOrRefuse(desk.path(`${file}.lock`), `replacing ${address}`, async () => {
    const seat = requireActiveSeat(desk, address);
    if (input.supersedeConsumed) return supersede(desk, seat, draftRequest(desk, seat, input), input.env);
    if (findReplacementRequest(desk, address)) throw alreadyRequested(address);

    const request = draftRequest(desk, seat, input);
    requireBound(address, input.source, knownSource(desk, seat, input.source));
    requireTranscript(input.source.pi_session_path, input.source.pi_session);
    if (!desk.create(REPLACEMENT_REQUEST, file, request)) throw alreadyRequested(address);
    return request;
  });
}

function draftRequest(desk: Store, seat: Seat, input: ReplacementInput): ReplacementRequest {
  const { address } = seat;
  const { source, target, task } = input;
  requireMainInPlace(readProject(desk, seat.project), seat, input);

  const isAlias = (name: string): boolean => resolveAddress(desk, name) === address;
  const handover = pinHandover(address, input.handover, findHandover(desk, address), isAlias);
  requireSoleTakeover(seat, task, everyRow(listTasks(desk, seat.project)));

  const { pi_session, pi_session_path, herdr_session, pane } = source;
  const tuple = { seat: address, pi_session, pi_session_path, source: { herdr_session, pane }, target };
  const authorization = requireAdoptionGrant(desk, input.authorization, tuple);

  return {
    schema: REQUEST_SCHEMA,
    seat: address,
    task,
    handover,
    authorization,
    source,
    target,
    created_at: now(),
  };
}

/** The binding of a Pi that was only attached names no session, so its extension's word stands in. */
function knownSource(desk: Store, seat: Seat, { pi_session_path }: PiSource): Partial<PiSource> {
  const bound = boundSource(desk, seat);
  if (bound.pi_session !== undefined) return bound;
  return { ...bound, pi_session: findObservation(desk, seat.address)?.pi_session, pi_session_path };
}

function alreadyRequested(address: string): Refusal {
  return new Refusal("exists", `${address} already has a replacement request.`, {
    hint: "Once its successor has finished the takeover task, add --supersede-consumed.",
  });
}

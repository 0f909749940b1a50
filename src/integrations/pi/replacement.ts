import { existsSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { digest, now } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { readProject } from "../../desk/projects/project.ts";
import { resolveAddress } from "../../desk/seats/address.ts";
import { findHandover } from "../../desk/seats/handover.ts";
import { readSeat, requireActiveSeat, type Seat } from "../../desk/seats/seat.ts";
import { findTask, listTasks } from "../../desk/tasks/task.ts";
import { findObservation } from "../../features/live-seats/pi-observation.ts";
import { everyRow } from "../../store/listing.ts";
import { readRecordText } from "../../store/read.ts";
import type { Store } from "../../store/store.ts";
import { createWhole, explainingWriteErrors, syncFolder, writeWhole } from "../../store/write.ts";
import { encode } from "../../store/yaml/document.ts";
import { herdrClient } from "../herdr/client.ts";
import { requireAdoptionGrant } from "./authorization.ts";
import {
  boundSource,
  findBoundReceipt,
  findReplacementRequest,
  type PiSource,
  piSourceOf,
  REPLACEMENT_REQUEST,
  REQUEST_SCHEMA,
  type ReplacementRequest,
  receiptFile,
  requestFile,
  type Supersession,
  withLockOrRefuse,
} from "./records.ts";
import {
  type Move,
  pinHandover,
  requireBound,
  requireConsumed,
  requireLiveSource,
  requireMainInPlace,
  requireSoleTakeover,
} from "./replacement-rules.ts";
import { requireTranscript } from "./transcript.ts";

interface ReplacementInput extends Move {
  handover: string;
  authorization: string;
  task: string;
  supersedeConsumed: boolean;
  env: NodeJS.ProcessEnv;
}

/** Publishes the request. It never stops, launches, binds or changes a runtime. */
export function requestReplacement(
  desk: Store,
  address: string,
  input: ReplacementInput,
): Promise<ReplacementRequest> {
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

const ARCHIVE_SCHEMA = "atdd-flow/context-handover-replacement-supersession/v1";

/** Puts `next` in the place of a consumed request: first the Desk's proof, then Herdr's, the archive, the swap. */
async function supersede(
  desk: Store,
  seat: Seat,
  next: ReplacementRequest,
  env: NodeJS.ProcessEnv,
): Promise<ReplacementRequest> {
  const { source, target } = next;
  const past = readPast(desk, seat, next);
  const { prior, receipt, requestPath, requestText, receiptPath, receiptText } = past;
  requireTranscript(source.pi_session_path, source.pi_session);

  const herdr = herdrClient(source.herdr_session, env);
  const [agents, processes] = await Promise.all([herdr.listAgents(), herdr.processInfo(source.pane)]);
  const agent = requireLiveSource(next, receipt.pi_session, { agents, processes });

  if (!isDeepStrictEqual(readPast(desk, readSeat(desk, seat.address), next), past)) {
    throw new Refusal("changed", `The records of ${seat.address} changed while Herdr was asked.`, {
      hint: "Repeat the command.",
    });
  }

  const prior_request = {
    path: requestPath,
    sha256: digest(requestText, 64),
    task: prior.task,
    handover: prior.handover.id,
    handover_sha256: prior.handover.sha256,
  };
  const prior_receipt = {
    path: receiptPath,
    sha256: digest(receiptText, 64),
    successor_session: receipt.pi_session,
  };
  const archive = desk.path(archiveFolder(seat.address, prior_request.sha256));
  publishArchive(archive, {
    "request.yaml": requestText,
    "launch-receipt.yaml": receiptText,
    "supersession.yaml": encode({ schema: ARCHIVE_SCHEMA, seat: seat.address, prior_request, prior_receipt }),
  });

  const supersession: Supersession = {
    prior_request: { ...prior_request, archive },
    prior_receipt,
    canonical_source: { ...piSourceOf(receipt), cwd: target.cwd, launch_receipt: receiptPath },
    live_source: {
      ...source,
      cwd: target.cwd,
      agent,
      authorization_hash: next.authorization.hash,
      verified_at: now(),
    },
  };
  const request = { ...next, supersession };
  writeWhole(requestPath, encode(request));
  return request;
}

function readPast(desk: Store, seat: Seat, next: ReplacementRequest) {
  const prior = findReplacementRequest(desk, seat.address);
  if (!prior) {
    throw new Refusal("no-request", `${seat.address} has no replacement request to supersede.`, {
      hint: "Leave out --supersede-consumed.",
    });
  }

  const handover = findHandover(desk, seat.address);
  const receipt = requireConsumed(next, {
    prior,
    handover,
    task: findTask(desk, seat.project, prior.task),
    receipt: findBoundReceipt(desk, seat),
    bound: boundSource(desk, seat),
  });

  const requestPath = desk.path(requestFile(seat.address));
  const receiptPath = desk.path(receiptFile(seat.runtime?.launch_receipt ?? ""));
  const [requestText = "", receiptText = ""] = [requestPath, receiptPath].map(readRecordText);
  return { seat, handover, prior, receipt, requestPath, requestText, receiptPath, receiptText };
}

function archiveFolder(seat: string, requestSha256: string): string {
  return `.atdd-flow/handover-replacement-archive/${encodeURIComponent(seat)}/${requestSha256}`;
}

/** The folder appears whole or not at all, and is never changed. The caller holds the seat's lock. */
function publishArchive(folder: string, files: Record<string, string>): void {
  if (existsSync(folder)) requireIdentical(folder, files);
  else stageAndRename(folder, files);
}

function stageAndRename(folder: string, files: Record<string, string>): void {
  const staging = join(dirname(folder), `.${basename(folder)}.tmp`);
  explainingWriteErrors(folder, () => {
    // An attempt that was killed may have left one.
    rmSync(staging, { recursive: true, force: true });
    try {
      for (const [name, text] of Object.entries(files)) createWhole(join(staging, name), text);
      renameSync(staging, folder);
      syncFolder(dirname(folder));
    } finally {
      rmSync(staging, { recursive: true, force: true });
    }
  });
}

function requireIdentical(folder: string, files: Record<string, string>): void {
  const entries = Object.entries(files);
  const isIdentical =
    statSync(folder).isDirectory() &&
    readdirSync(folder).length === entries.length &&
    entries.every(([name, text]) => readRecordText(join(folder, name)) === text);
  if (isIdentical) return;

  throw new Refusal("archive-differs", `${folder} exists, but is not the archive of this request.`, {
    hint: "Find out who changed it, move it aside, and repeat the command.",
  });
}

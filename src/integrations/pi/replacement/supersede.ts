import { isDeepStrictEqual } from "node:util";
import { digest, now } from "../../../base/names.ts";
import { Refusal } from "../../../base/refusal.ts";
import { findHandover } from "../../../desk/seats/handover.ts";
import { readSeat, type Seat } from "../../../desk/seats/seat.ts";
import { findTask } from "../../../desk/tasks/task.ts";
import { readRecordText } from "../../../store/read.ts";
import type { Store } from "../../../store/store.ts";
import { writeWhole } from "../../../store/write.ts";
import { encode } from "../../../store/yaml/document.ts";
import { herdrClient } from "../../herdr/client.ts";
import { boundSource } from "../bound.ts";
import { findBoundReceipt, receiptFile } from "../receipt.ts";
import {
  findReplacementRequest,
  type ReplacementRequest,
  requestFile,
  type Supersession,
} from "../replacement-request.ts";
import { requireTranscript } from "../transcript.ts";
import { piSourceOf } from "../tuple.ts";
import { archiveFolder, publishArchive } from "./archive.ts";
import { requireConsumed, requireLiveSource } from "./supersession-rules.ts";

const ARCHIVE_SCHEMA = "atdd-flow/context-handover-replacement-supersession/v1";

/** Puts `next` in the place of a consumed request: first the Desk's proof, then Herdr's, the archive, the swap. */
export async function supersede(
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

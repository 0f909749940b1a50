import { randomUUID } from "node:crypto";
import { Refusal } from "../../base/refusal.ts";
import { commandLine } from "../../base/shell-word.ts";
import { findHandover } from "../../desk/seats/handover.ts";
import { coordinatorKind } from "../../desk/seats/roles.ts";
import type { Seat } from "../../desk/seats/seat.ts";
import { isFinished, listTasks, readTask } from "../../desk/tasks/task.ts";
import type { Store } from "../../store/store.ts";
import { requireAdoptionGrant } from "./authorization.ts";
import {
  consumes,
  differences,
  findBoundReceipt,
  findReplacementRequest,
  type Grant,
  type LaunchReceipt,
  type PiSource,
  type ReplacementRequest,
} from "./records.ts";
import { descendsFrom } from "./replacement-rules.ts";
import { workFor } from "./start.ts";
import { readTranscript, requireTranscript } from "./transcript.ts";

export interface PiLaunchRequest {
  herdrSession: string;
  pane?: string;
  resume: boolean;
  adopt?: { transcript: string; herdrSession: string; pane: string; authorization: string };
}

/** What the Desk says of a launch, before Herdr is asked. */
export interface Origin {
  tasks: string[];
  /** Without a path, the session is new. */
  session: { id: string; path?: string };
  /** The pane that it must get. */
  pane?: string;
  adoption?: { source: PiSource; authorization: Grant };
  replacement?: LaunchReceipt["handover_replacement"];
}

export function originOf(desk: Store, seat: Seat, cwd: string, asked: PiLaunchRequest): Origin {
  if (coordinatorKind(seat) === "main") return originOfMain(desk, seat, cwd, asked);

  const tasks = workFor(seat, listTasks(desk, seat.project).rows);
  if (asked.resume) return { tasks, ...resumption(desk, seat, asked) };

  const adoption = adoptionOf(desk, seat, cwd, asked);
  const source = adoption?.source;
  const session = source ? { id: source.pi_session, path: source.pi_session_path } : { id: randomUUID() };
  return { tasks, session, pane: asked.pane, adoption };
}

function originOfMain(desk: Store, seat: Seat, cwd: string, asked: PiLaunchRequest): Origin {
  const request = findReplacementRequest(desk, seat.address);
  if (!request) {
    throw new Refusal(
      "no-request",
      `${seat.address} is launched only for a replacement request, and has none.`,
      {
        hint: `Start its first agent with deskmoot seat launch ${seat.address}, or see deskmoot handover replace --help`,
      },
    );
  }

  const tasks = [request.task];
  if (consumes(findBoundReceipt(desk, seat), request)) {
    if (asked.resume) return { tasks, ...resumption(desk, seat, asked) };
    throw new Refusal(
      "request-consumed",
      `The replacement request of ${seat.address} has had its successor.`,
      {
        hint: "Continue that Pi with --resume, or ask again with deskmoot handover replace --supersede-consumed.",
      },
    );
  }

  const adoption = adoptionOf(desk, seat, cwd, asked);
  const target = { herdr_session: asked.herdrSession, pane: asked.pane, cwd };
  const wrong = adoption
    ? differences({ seat: seat.address, ...adoption, target }, request)
    : "it needs an adoption";
  if (wrong) {
    throw new Refusal(
      "other-request",
      `The replacement request of ${seat.address} is for another launch: ${wrong}.`,
      {
        hint: adoptionCommand(request),
      },
    );
  }
  requireStillWanted(desk, seat, request);

  // The source's context is full, so its successor starts afresh, from the handover.
  const id = randomUUID();
  return {
    tasks,
    session: { id },
    pane: asked.pane,
    adoption,
    replacement: { request, successor_session: id },
  };
}

function requireStillWanted(desk: Store, { address, project }: Seat, request: ReplacementRequest): void {
  const handover = findHandover(desk, address);
  if (!handover || !descendsFrom(handover, request.handover)) {
    throw new Refusal(
      "handover-changed",
      `The handover ${request.handover.id} of ${address} has been altered or removed.`,
      {
        hint: "Restore the seat's handover.yaml from Git.",
      },
    );
  }

  const task = readTask(desk, project, request.task);
  if (task.assignee === address && (!task.blocker || isFinished(task))) return;
  throw new Refusal(
    "no-work",
    `The takeover task ${task.id} is blocked, or no longer assigned to ${address}.`,
    {
      hint: `deskmoot status task ${project}/${task.id}`,
    },
  );
}

function resumption(desk: Store, seat: Seat, asked: PiLaunchRequest): Omit<Origin, "tasks"> {
  const hint = "Launch a new session without --resume, or move this one with --adopt-session.";
  const receipt = findBoundReceipt(desk, seat);
  if (!receipt) throw new Refusal("no-receipt", `${seat.address} has no launch to resume.`, { hint });

  const { pi_session, pi_session_path } = seat.runtime ?? {};
  const place = { herdr_session: asked.herdrSession, pane: asked.pane ?? receipt.pane };
  const wrong = differences({ seat: seat.address, pi_session, pi_session_path, ...place }, receipt);
  if (wrong) {
    throw new Refusal("other-receipt", `The launch receipt of ${seat.address} does not match: ${wrong}.`, {
      hint,
    });
  }

  requireTranscript(receipt.pi_session_path, receipt.pi_session);
  const session = { id: receipt.pi_session, path: receipt.pi_session_path };
  return { session, pane: receipt.pane, replacement: receipt.handover_replacement };
}

function adoptionOf(desk: Store, seat: Seat, cwd: string, asked: PiLaunchRequest): Origin["adoption"] {
  const { adopt, pane } = asked;
  if (!adopt || !pane) return undefined;

  const session = { pi_session: readTranscript(adopt.transcript).id, pi_session_path: adopt.transcript };
  const from = { herdr_session: adopt.herdrSession, pane: adopt.pane };
  const target = { herdr_session: asked.herdrSession, pane, cwd };
  const tuple = { seat: seat.address, ...session, source: from, target };
  return {
    source: { ...session, ...from },
    authorization: requireAdoptionGrant(desk, adopt.authorization, tuple),
  };
}

/** The one launch that the request allows. */
export function adoptionCommand({ seat, source, target, authorization }: ReplacementRequest): string {
  const options = {
    "herdr-session": target.herdr_session,
    pane: target.pane,
    "adopt-session": source.pi_session_path,
    "source-herdr-session": source.herdr_session,
    "source-pane": source.pane,
    authorization: authorization.id,
  };
  const words = Object.entries(options).flatMap(([name, value]) => [`--${name}`, value]);
  return `deskmoot pi runtime launch ${commandLine(seat, ...words)}`;
}

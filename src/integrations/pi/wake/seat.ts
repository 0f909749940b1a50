import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../../base/refusal.ts";
import { pollUntil } from "../../../features/live-seats/poll.ts";
import type { Store } from "../../../store/store.ts";
import { HerdrRefusal } from "../../herdr/call.ts";
import { type Herdr, herdrClient } from "../../herdr/client.ts";
import { type TranscriptEntry, WAKE_COMMAND } from "../entries.ts";
import { findObservation } from "../observation.ts";
import { modelOf, readBranch } from "../transcript.ts";
import { canWake, judgeEvidence } from "./evidence.ts";
import { wakeFailed, wakeRefused, type Verdict } from "./outcome.ts";
import type { Patience } from "./patience.ts";
import { type ModelProfile, planSwap } from "./profile.ts";
import { type BoundSeat, wakeObstacle } from "./readiness.ts";

const TRANSCRIPT_POLL_MS = 50;
const HERDR_POLL_MS = 250;
/** A reload may start a turn, but not at once, and until then Pi looks idle. */
const SETTLING_MS = 750;

export interface WakeOptions {
  env: NodeJS.ProcessEnv;
  patience: Patience;
  profile?: ModelProfile;
}

interface Waking extends WakeOptions {
  desk: Store;
  seat: BoundSeat;
  herdr: Herdr;
  branch(): TranscriptEntry[];
}

/** Sends one seat's Pi the wake command, at most once, and reads in its transcript what came of it. */
export async function wakeSeat(desk: Store, seat: BoundSeat, options: WakeOptions): Promise<Verdict> {
  const herdr = herdrClient(seat.session, options.env);
  const waking = { ...options, desk, seat, herdr, branch: followTranscript(seat.transcript ?? "") };
  return (await findObstacle(waking)) ?? (await bootstrap(waking)) ?? (await sendWake(waking));
}

async function findObstacle({ desk, seat, herdr }: Waking): Promise<Verdict | undefined> {
  const pane = await herdr.findPane(seat.pane);
  const processes = pane?.agent ? (await herdr.processInfo(seat.pane)).foreground_processes : [];
  const foregroundPids = processes.map(({ pid }) => pid);
  return wakeObstacle(seat, { pane, foregroundPids, observation: findObservation(desk, seat.address) });
}

/** A Pi that lacks the command would hand it to its model as a prompt, so it is reloaded first, once. */
async function bootstrap(waking: Waking): Promise<Verdict | undefined> {
  const { seat, branch, profile, patience } = waking;
  if (canWake(seat, branch())) return undefined;

  const plan = planSwap(profile, modelOf(branch()));
  if ("outcome" in plan) return plan;

  const earlier = new Set(branch().map(({ id }) => id));
  const unsent = await send(waking, "/reload");
  if (unsent) return unsent;

  const isFresh = ({ id }: TranscriptEntry) => !earlier.has(id);
  const pace = { forMs: patience.stepMs, everyMs: TRANSCRIPT_POLL_MS };
  const isOffered = await pollUntil(() => canWake(seat, branch().filter(isFresh)), Boolean, pace);
  if (!isOffered) {
    return wakeFailed(`It did not offer /${WAKE_COMMAND} within ${patience.stepMs} ms of a /reload.`);
  }

  await sleep(Math.min(SETTLING_MS, patience.idleMs));
  return pollUntil(
    () => findObstacle(waking),
    (obstacle) => obstacle?.outcome !== "deferred",
    { forMs: patience.idleMs, everyMs: HERDR_POLL_MS },
  );
}

async function sendWake(waking: Waking): Promise<Verdict> {
  const { seat, branch, profile, patience } = waking;
  const plan = planSwap(profile, modelOf(branch()));
  if ("outcome" in plan) return plan;

  const { swap } = plan;
  const id = `wake-${randomUUID()}`;
  const unsent = await send(waking, [`/${WAKE_COMMAND}`, ...(swap ? [swap.candidate] : []), id].join(" "));
  if (unsent) return unsent;

  const evidence = await pollUntil(
    () => judgeEvidence({ id, seat, swap }, branch()),
    (seen) => "outcome" in seen,
    { forMs: patience.stepMs, everyMs: TRANSCRIPT_POLL_MS },
  );
  if ("outcome" in evidence) return evidence;
  return wakeFailed(`After ${patience.stepMs} ms its transcript still lacks ${evidence.lacks}.`);
}

/** When Herdr says no, it typed nothing. After any other trouble, nobody knows. */
async function send({ herdr, seat }: Waking, line: string): Promise<Verdict | undefined> {
  try {
    await herdr.promptAgent(seat.pane, line);
    return undefined;
  } catch (error) {
    if (error instanceof HerdrRefusal) return wakeRefused(error.message);
    if (error instanceof Refusal) return wakeFailed(`${error.message} The command may have reached Pi.`);
    throw error;
  }
}

/** A transcript can be large and only ever grows, so it is read again only when its size has changed. */
function followTranscript(path: string): () => TranscriptEntry[] {
  let known: { size?: number; branch: TranscriptEntry[] } = { branch: [] };

  return () => {
    const size = statSync(path, { throwIfNoEntry: false })?.size;
    if (size !== known.size) known = { size, branch: readBranch(path) };
    return known.branch;
  };
}

import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Refusal, systemCode } from "../../base/refusal.ts";
import { listSeats, readSeat, seatAt } from "../../desk/seats/seat.ts";
import { listTasks } from "../../desk/tasks/task.ts";
import { findObservation } from "../../features/live-seats/pi-observation.ts";
import { unsentTextOf } from "../../features/live-seats/tmux/screen.ts";
import type { Listing } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";
import { type Herdr, herdrClient } from "../herdr/client.ts";
import { HerdrRefusal } from "../herdr/protocol.ts";
import { pollUntil } from "./pane.ts";
import { modelOf, readBranch, type TranscriptEntry, WAKE_COMMAND } from "./transcript.ts";
import {
  type BoundSeat,
  candidateFor,
  canWake,
  isAcceptable,
  judgeEvidence,
  type ModelProfile,
  type Patience,
  planSwap,
  type Reach,
  type SeatTask,
  type Verdict,
  wakeDeferred,
  wakeFailed,
  wakeObstacle,
  wakeRefused,
} from "./wake-rules.ts";

interface WakeRow extends Verdict {
  seat: string;
  /** Whether this row leaves the exit status at 0. */
  ok: boolean;
}

interface WakeAllOptions extends WakeOptions {
  /** The actor, and the seat in whose pane the command runs. */
  invokers: string[];
  onSeat(address: string): void;
  onFaults(faults: Listing<unknown>["faults"]): void;
}

/** One row for each seat, in lexical order and one at a time. No record is written. */
export async function wakePiSeats(desk: Store, reach: Reach, options: WakeAllOptions): Promise<WakeRow[]> {
  const addresses = reach.address
    ? [readSeat(desk, reach.address).address]
    : seatAddresses(desk, reach.project);
  const tasks = readTasks(desk, reach.project, options);

  const rows: WakeRow[] = [];
  for (const seat of addresses.sort()) {
    const verdict = await wakeIfLive(desk, seat, tasks, options);
    rows.push({ seat, ...verdict, ok: isAcceptable(verdict.outcome, { named: seat === reach.address }) });
  }
  return rows;
}

/** The seat is read only when its turn comes, which may be minutes after the first. */
async function wakeIfLive(desk: Store, address: string, tasks: SeatTask[], options: WakeAllOptions) {
  try {
    const candidate = candidateFor(readSeat(desk, address), tasks, options.invokers);
    if ("outcome" in candidate) return candidate;

    options.onSeat(address);
    return await wakeSeat(desk, candidate, options);
  } catch (error) {
    // One seat's bad record, dead host or unreadable transcript must not keep the others asleep.
    if (error instanceof Refusal || systemCode(error)) return wakeRefused((error as Error).message);
    throw error;
  }
}

/** Those whose record cannot be read are among them, so that each gets its row. */
function seatAddresses(desk: Store, project: string | undefined): string[] {
  const { rows, faults } = listSeats(desk, project);
  return [...rows.map(({ address }) => address), ...faults.map(({ file }) => seatAt(file))];
}

function readTasks(desk: Store, project: string | undefined, { onFaults }: WakeAllOptions): SeatTask[] {
  const { rows, faults } = listTasks(desk, project);
  onFaults(faults);
  return rows;
}

const TRANSCRIPT_POLL_MS = 50;
const HERDR_POLL_MS = 250;
/** A reload may start a turn, but not at once, and until then Pi looks idle. */
const SETTLING_MS = 750;

interface WakeOptions {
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
  const obstacle = wakeObstacle(seat, {
    pane,
    foregroundPids,
    observation: findObservation(desk, seat.address),
  });
  if (obstacle) return obstacle;

  const unsent = unsentTextOf("pi", await herdr.readScreen(seat.pane));
  return unsent ? wakeDeferred(unsent) : undefined;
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

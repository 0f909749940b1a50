import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { now } from "../../base/names.ts";
import { Refusal, unlessRefused } from "../../base/refusal.ts";
import { findMessage } from "../../desk/mail/message.ts";
import type { Pending } from "../../desk/mail/queue.ts";
import { readThread } from "../../desk/mail/thread.ts";
import { findSeat, type Seat } from "../../desk/seats/seat.ts";
import { tryLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { openPane } from "./host.ts";
import {
  type Notices,
  noticeOf,
  notifierLock,
  readUntold,
  waiterFile,
  wakesLeft,
  wasJustWokenByHook,
  writeNotices,
} from "./notices.ts";
import { findObservation, isStale } from "./pi-observation.ts";

/** Also the head start of a hook or an `inbox --wait`, which makes a notice needless. */
const SHORTEST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;

/** How long an agent's own waking hook has before keys are used. */
const HOOK_HEAD_START_MS = 5000;

const PATIENCE_MS = { pane: 8 * 60 * 60 * 1000, host: 60_000, gone: 0 };

/** More messages than this share one notice. */
const MOST_SINGLE_NOTICES = 5;

interface Obstacle {
  reason: string;
  kind: keyof typeof PATIENCE_MS;
}

interface NoticeRequest {
  desk: Store;
  address: string;
  env: NodeJS.ProcessEnv;
  /** Whether to try again when the pane cannot take a notice. */
  waits: boolean;
}

/** Tells a seat of its pending mail, and ends when none is left to tell of. Does nothing if another does. */
export async function sendNotices(request: NoticeRequest): Promise<void> {
  const { desk, address } = request;

  for (let tried = ""; ; ) {
    // Asked after the lock is freed, since a post or a new binding that found it held has started nobody.
    const { due, version } = readRound(desk, address) ?? {};
    if (!due?.length || version === tried) return;

    const lock = tryLock(notifierLock(desk, address));
    if (!lock) return;
    try {
      tried = await tellAll(request);
    } finally {
      lock.release();
    }
  }
}

function readRound(desk: Store, address: string) {
  const seat = findSeat(desk, address);
  if (!seat) return undefined;

  const untold = readUntold(desk, seat);
  return { seat, ...untold, version: `${seat.runtime?.attached_at} ${untold.due.at(-1)?.message}` };
}

/** Gives the version of the round that it gave up on, if any. */
async function tellAll({ desk, address, env, waits }: NoticeRequest): Promise<string> {
  let stuck = { kind: "", since: Date.now() };

  for (;;) {
    await sleep(Math.min(Math.max((Date.now() - stuck.since) / 10, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS));
    const round = readRound(desk, address);
    if (!round?.due.length) return "";

    const obstacle = await tell(desk, round, env).catch(asObstacle);
    if (obstacle?.kind !== stuck.kind) stuck = { kind: obstacle?.kind ?? "", since: Date.now() };
    if (!obstacle) continue;

    if (obstacle.reason !== round.notices.obstacle) {
      writeNotices(desk, address, { ...round.notices, obstacle: obstacle.reason });
    }
    if (!waits || Date.now() - stuck.since >= PATIENCE_MS[obstacle.kind]) return round.version;
  }
}

async function tell(
  desk: Store,
  { seat, notices, due }: { seat: Seat; notices: Notices; due: Pending[] },
  env: NodeJS.ProcessEnv,
): Promise<Obstacle | undefined> {
  if (hasLivePi(desk, seat.address)) return { kind: "pane", reason: "Its Pi takes mail by itself." };
  if (wasJustWokenByHook(desk, seat.address)) return { kind: "pane", reason: "Its hook has just woken it." };

  const covered = due.length > MOST_SINGLE_NOTICES ? due : due.slice(0, 1);
  const [first] = covered as [Pending];
  if (isLeftToHook(desk, seat.address, first)) return { kind: "pane", reason: "Its hook is waking it." };

  const mail = readMail(desk, first);
  const wakes = [...notices.wakes];

  if (mail) {
    const line = noticeOf(mail, {
      more: covered.length - 1,
      isLastWake: wakesLeft(notices, first.thread) === 1,
    });
    const reason = await openPane(desk, seat, env)?.submit(line);
    if (reason) return { kind: "pane", reason };
    wakes.push({ thread: first.thread, at: now() });
  }

  const told = [...notices.told, ...(mail ? covered : [first]).map(({ message }) => message)];
  writeNotices(desk, seat.address, { attached_at: notices.attached_at, told, wakes });
  return undefined;
}

/** A broken message must not hold up the rest, and `inbox` names it. */
function readMail(desk: Store, place: Pending) {
  return unlessRefused(() => {
    const message = findMessage(desk, place);
    return message && { message, thread: readThread(desk, place.thread) };
  });
}

function isLeftToHook(desk: Store, address: string, { created_at }: Pending): boolean {
  const isFresh = Math.abs(Date.now() - Date.parse(created_at)) < HOOK_HEAD_START_MS;
  return isFresh && existsSync(waiterFile(desk, address));
}

function hasLivePi(desk: Store, address: string): boolean {
  const observation = findObservation(desk, address);
  return observation !== undefined && !isStale(observation);
}

function asObstacle(error: unknown): Obstacle {
  if (!(error instanceof Refusal)) throw error;
  return { kind: error.code === "no-pane" ? "gone" : "host", reason: error.message };
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import * as v from "valibot";
import { now } from "../../base/names.ts";
import { cut } from "../../base/wording.ts";
import type { UnreadMessage } from "../../desk/mail/inbox.ts";
import { type Pending, pendingMail } from "../../desk/mail/queue.ts";
import { findSeat, type Seat } from "../../desk/seats/seat.ts";
import type { Context } from "../../engine/context.ts";
import { readIfThere } from "../../store/files.ts";
import { isLocked, tryLock } from "../../store/lock.ts";
import { unlessBroken } from "../../store/read.ts";
import type { Store } from "../../store/store.ts";
import { writeWhole } from "../../store/write.ts";
import { encode } from "../../store/yaml/document.ts";

const FOLDER = ".deskmoot/notices";

const NoticesSchema = v.object({
  /** The binding that `told` holds for. Whoever is attached next hears of all pending mail again. */
  attached_at: v.optional(v.string()),
  told: v.array(v.string()),
  wakes: v.array(v.object({ thread: v.string(), at: v.string() })),
  /** Why the last try typed nothing. */
  obstacle: v.optional(v.string()),
});

/** What this machine has typed into one seat's pane. Losing it only repeats a notice. */
export type Notices = v.InferOutput<typeof NoticesSchema>;

const NOTICES = { noun: "record of notices", schema: NoticesSchema };

function recordFile(address: string): string {
  return `${FOLDER}/${encodeURIComponent(address)}/notices.yaml`;
}

/** Held by the one process that may type into the seat's pane. */
export function notifierLock(desk: Store, address: string): string {
  return desk.path(FOLDER, encodeURIComponent(address), "courier.lock");
}

/** The seats for which a notice was ever due. */
export function notifiedSeats(desk: Store): string[] {
  const addresses = desk.names(FOLDER).map(decodeURIComponent);
  return addresses.filter((address) => existsSync(notifierLock(desk, address)));
}

function readNotices(desk: Store, address: string): Notices {
  return unlessBroken(() => desk.find(NOTICES, recordFile(address))) ?? { told: [], wakes: [] };
}

export function writeNotices(desk: Store, address: string, notices: Notices): void {
  writeWhole(desk.path(recordFile(address)), encode(notices));
}

export function forgetNotices(desk: Store, address: string): void {
  rmSync(desk.path(recordFile(address)), { force: true });
}

const MOST_WAKES = 20;
const WINDOW_MS = 60 * 60 * 1000;

const BOUND_REACHED = `A thread wakes a seat at most ${MOST_WAKES} times an hour.`;

/** Whether the seat has a pane, and has not said that it watches its queue itself. */
export function wakesByHost({ runtime, retired }: Seat): boolean {
  return !retired && runtime?.wake !== "native" && runtime?.addresses[runtime.application] !== undefined;
}

export function wakesLeft({ wakes }: Pick<Notices, "wakes">, thread: string): number {
  return MOST_WAKES - wakes.filter((wake) => wake.thread === thread && isRecent(wake)).length;
}

/** The pending mail that the seat has not been told of: `due` now, or `held` by its thread's bound. */
export function readUntold(desk: Store, seat: Seat): { notices: Notices; due: Pending[]; held: Pending[] } {
  const stored = readNotices(desk, seat.address);
  const pending = wakesByHost(seat) ? pendingMail(desk, seat.address) : [];
  const { attached_at } = seat.runtime ?? {};

  const current = stored.attached_at === attached_at ? stored : { attached_at, told: [], wakes: [] };
  const told = new Set(current.told);
  const notices = {
    ...current,
    told: pending.map(({ message }) => message).filter((id) => told.has(id)),
    wakes: current.wakes.filter(isRecent),
  };

  const untold = pending.filter(({ message }) => !told.has(message));
  const mayWake = ({ thread }: Pending): boolean => wakesLeft(notices, thread) > 0;
  return { notices, due: untold.filter(mayWake), held: untold.filter((mail) => !mayWake(mail)) };
}

export function isRecent({ at }: { at: string }): boolean {
  return Date.now() - Date.parse(at) < WINDOW_MS;
}

const SUBJECT_LENGTH = 80;
const RECIPIENTS_LENGTH = 160;

/** What is left means nothing to a terminal, to a shell, or to an agent's prompt (`@file`, `$skill`). */
const UNSAFE_IN_SUBJECT = /[^\p{L}\p{M}\p{N}.,:_/+=%-]+/gu;
const UNSAFE_IN_ADDRESSES = /[^\w.,@-]+|(?<!\w)@/g;

interface Circumstances {
  /** How many other messages this notice stands for. */
  more: number;
  isLastWake: boolean;
}

/** One line that tells of a message. It never holds the body. */
export function noticeOf({ thread, message }: UnreadMessage, { more, isLastWake }: Circumstances): string {
  const subject = cut(thread.subject.replace(UNSAFE_IN_SUBJECT, " ").trim(), SUBJECT_LENGTH);
  const [from, to] = [message.from, String(message.to)].map((addresses) =>
    cut(addresses.replace(UNSAFE_IN_ADDRESSES, ""), RECIPIENTS_LENGTH),
  );

  return [
    `New Deskmoot ${message.kind} from ${from} to ${to} in thread ${thread.id}, subject: ${subject}.`,
    message.kind === "receipt" && "It takes no reply.",
    more > 0 && `${more} more are pending.`,
    isLastWake && "This thread has reached its limit of wakes, so its next mail will wait unannounced.",
    `Take your mail with deskmoot inbox, or see this one with deskmoot message read ${message.id}`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Pending mail that a seat's pane has not been told of. */
export interface UnannouncedMail {
  messages: number;
  reason: string;
  /** Whether a process is still trying. */
  retrying: boolean;
  /** Whether only the bound on wakes holds it back. */
  bounded: boolean;
}

export function findWait(desk: Store, address: string): UnannouncedMail | undefined {
  const seat = findSeat(desk, address);
  if (!seat) return undefined;

  const { notices, due, held } = readUntold(desk, seat);
  const messages = due.length + held.length;
  if (messages === 0) return undefined;
  if (due.length === 0) return { messages, reason: BOUND_REACHED, retrying: false, bounded: true };

  const reason = notices.obstacle ?? "The notice has not been typed yet.";
  return { messages, reason, retrying: isLocked(notifierLock(desk, address)), bounded: false };
}

/** How long an agent has to take its mail after a hook woke it, before its pane is told as well. */
const HEAD_START_MS = 10_000;

interface Wake {
  agent: number;
  thread: string;
  message: string;
  at: string;
}

/** Holds the token of the one `hook wait` that may wake the seat. */
export function waiterFile(desk: Store, address: string): string {
  return desk.local("hooks", encodeURIComponent(address), "waiter");
}

function wakesFile(desk: Store, address: string): string {
  return desk.local("hooks", encodeURIComponent(address), "wakes.json");
}

function readWakes(desk: Store, address: string): Wake[] {
  return JSON.parse(readIfThere(wakesFile(desk, address)) ?? "[]");
}

/** Records a wake if the mail calls for one: it is new to this agent, no receipt, and within its thread's bound. */
export function claimWake(desk: Store, address: string, agent: number, mail: UnreadMessage[]): boolean {
  const wakes = readWakes(desk, address).filter((wake) => wake.agent === agent);
  const last = wakes.at(-1);
  const untold = mail.slice(mail.findIndex(({ message }) => message.id === last?.message) + 1);
  const cause = untold.findLast(
    ({ thread, message }) => message.kind !== "receipt" && wakesLeft({ wakes }, thread.id) > 0,
  );
  if (!cause) return false;

  const wake = { agent, thread: cause.thread.id, message: cause.message.id, at: now() };
  writeWhole(wakesFile(desk, address), JSON.stringify([...wakes.filter(isRecent), wake]));
  return true;
}

export function wasJustWokenByHook(desk: Store, address: string): boolean {
  const last = readWakes(desk, address).at(-1);
  return last !== undefined && Date.now() - Date.parse(last.at) < HEAD_START_MS;
}

/** Has the seat's pane told of new mail in the thread. */
export async function announce(desk: Store, context: Context, seat: Seat, thread: string): Promise<void> {
  const { address } = seat;
  const notices = readNotices(desk, address);
  if (notices.attached_at !== seat.runtime?.attached_at || wakesLeft(notices, thread) > 0) {
    return startNotifier(desk, context, address);
  }
  context.warn(
    `${address} is not woken, and the mail stays pending. ${BOUND_REACHED} Send no mere acknowledgements.`,
  );
}

/** For a seat that has just been given a pane. */
export async function announcePending(desk: Store, context: Context, seat: Seat): Promise<void> {
  if (readUntold(desk, seat).due.length > 0) await startNotifier(desk, context, seat.address);
}

/** In a process of its own, so that no host can hold up the command. */
async function startNotifier(desk: Store, { selfCommand, env }: Context, address: string): Promise<void> {
  const lock = tryLock(notifierLock(desk, address));
  if (!lock) return;
  lock.release();

  const [program = process.execPath, ...args] = selfCommand;
  const notifier = spawn(program, [...args, "notify", address, "--wait", "--root", desk.root], {
    cwd: desk.root,
    // With its sender's seat or job in its environment, it would pass for a part of them.
    env: { ...env, ATDD_WORKFLOW_SEAT: undefined, DESKMOOT_JOB: undefined, DESKMOOT_ATTEMPT: undefined },
    detached: true,
    stdio: "ignore",
  });
  notifier.unref();
  await once(notifier, "spawn");
}

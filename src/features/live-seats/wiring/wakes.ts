import { now } from "../../../base/names.ts";
import type { UnreadMessage } from "../../../desk/mail/inbox.ts";
import { readIfThere } from "../../../store/files.ts";
import type { Store } from "../../../store/store.ts";
import { writeWhole } from "../../../store/write.ts";
import { isRecent, wakesLeft } from "../notify/due.ts";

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

import { existsSync } from "node:fs";
import type { Message } from "../../desk/mail/message.ts";
import { placesIn, threadFile } from "../../desk/mail/paths.ts";
import type { Store } from "../../store/store.ts";
import { type Finding, warning } from "./finding.ts";
import type { Survey } from "./survey.ts";

/** Queues are not compared with threads: an entry is written before its message, so it may well lack one. */
export function examineMail({ desk, messages }: Survey): Finding[] {
  return [...messages].flatMap(([thread, { rows }]) => [
    ...lostThread(desk, thread, rows),
    ...lostOriginals(desk, thread, rows),
  ]);
}

function lostThread(desk: Store, thread: string, messages: Message[]): Finding[] {
  const file = desk.path(threadFile(thread));
  if (messages.length === 0 || existsSync(file)) return [];
  return [warning(`Thread ${thread} has messages, but no record.`, `Restore ${file} from Git.`)];
}

function lostOriginals(desk: Store, thread: string, messages: Message[]): Finding[] {
  const present = new Set(placesIn(desk, thread).map(({ message }) => message));
  return messages
    .filter(({ in_reply_to }) => in_reply_to !== undefined && !present.has(in_reply_to))
    .map(({ id, in_reply_to }) =>
      warning(
        `${id} replies to ${in_reply_to}, which is not in ${thread}.`,
        "Restore that message from Git.",
      ),
    );
}

import { safeText } from "../../base/safe-text.ts";
import { createView } from "../../base/view.ts";
import { queueArrivals } from "../../desk/mail/arrivals.ts";
import { readUnread, type UnreadMessage } from "../../desk/mail/inbox.ts";
import { dequeue, pendingMail, readersLockFile } from "../../desk/mail/queue.ts";
import { tryLock } from "../../store/lock.ts";
import { defineCommand } from "../call/command.ts";
import { letterText } from "../message/letters.ts";
import {
  answerText,
  endsTurn,
  type HookAnswer,
  MOST_CHARACTERS,
  readEvent,
  shortened,
  whenSeated,
} from "./seated.ts";

export default defineCommand({
  input: {},
  examples: ["deskmoot hook mail"],
  details:
    "For an agent's hooks at a prompt, after a tool and at the end of a turn. Prints the pending mail of " +
    "ATDD_WORKFLOW_SEAT in the form that the event on stdin calls for, then takes it off the queue.",

  stream: (_input, context) =>
    whenSeated<HookAnswer>(context, async function* ({ desk, address }) {
      const { hook_event_name: event, stop_hook_active, agent_id } = await readEvent(context);
      // A subagent's context is not the seat's, and an agent may ignore a hook that keeps prolonging a turn.
      if (agent_id || stop_hook_active) return;

      queueArrivals(desk, { force: false });
      if (pendingMail(desk, address).length === 0) return;

      const lock = tryLock(readersLockFile(desk, address));
      if (!lock) return;
      try {
        const { rows, left } = readUnread(desk, address);
        const isWorthATurn = rows.some(({ message }) => message.kind !== "receipt");
        if (rows.length === 0 || (endsTurn(event) && !isWorthATurn)) return;

        const texts = thatFit(rows, address);
        const more = left + rows.length - texts.length;
        const closing = more > 0 ? [`${more} more are pending: deskmoot inbox ${address}`] : [];
        yield { event, text: [`Deskmoot mail for ${address}:\n`, ...texts, ...closing].join("\n") };

        const shown = rows.slice(0, texts.length);
        dequeue(
          desk,
          address,
          shown.map(({ thread, message }) => ({ thread: thread.id, message: message.id })),
        );
      } finally {
        lock.release();
      }
    }),

  text: answerText,
});

/** The oldest letters, and always at least one. */
function thatFit(letters: UnreadMessage[], address: string): string[] {
  const texts: string[] = [];
  let room = MOST_CHARACTERS;
  for (const letter of letters) {
    const text = safeText(letterText(letter, address, createView()), { colour: false });
    room -= text.length;
    if (room < 0 && texts.length > 0) break;
    texts.push(shortened(text, `deskmoot message read ${letter.message.id}`));
  }
  return texts;
}

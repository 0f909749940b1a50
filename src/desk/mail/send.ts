import { Refusal } from "../../base/refusal.ts";
import type { Store } from "../../store/store.ts";
import { mailId } from "./ids.ts";
import { indexMessage } from "./indexes.ts";
import { BODY_LIMIT_BYTES, findMessage, MESSAGE, type Message } from "./message.ts";
import { messageFile } from "./paths.ts";
import { dequeue, enqueue, lastQueuedAt, publish, queuedHere, withQueues } from "./queue.ts";
import type { SendAttempt } from "./send-once.ts";

/** A time further ahead than this comes from a wrong clock, and is not followed. */
const LONGEST_LEAD_MS = 60_000;

interface Sending {
  id?: string;
  attempt?: SendAttempt;
  thread: string;
  label: string;
  recipients: string[];
  /** The time of the message that this one answers. */
  after?: string;
  content: Pick<
    Message,
    "from" | "to" | "kind" | "in_reply_to" | "expects_result" | "authorization" | "body"
  >;
}

/**
 * Queues, stores and publishes, in that order and under the recipients' locks. So a stored message is always
 * in its queues, and each queue's order is the order of the times.
 */
export function send(desk: Store, sending: Sending): Message {
  const { id, attempt, thread, label, recipients, after, content } = sending;
  const { body, ...envelope } = content;
  requireBody(body);

  return withQueues(desk, recipients, () => {
    const created_at = timeAfter([after, ...recipients.map((address) => lastQueuedAt(desk, address))]);
    const place = { thread, message: id ?? mailId("M", label, { at: created_at }) };
    const stored = findMessage(desk, place);
    if (stored) return stored;

    attempt?.note(place.message);
    for (const address of recipients) {
      // An earlier try may have been killed between its entry and its message.
      if (id !== undefined) dequeue(desk, address, [place]);
      enqueue(desk, address, [{ ...place, created_at }]);
    }
    queuedHere(desk).add([[place.message, thread]]);
    indexMessage(desk, place);

    const message: Message = {
      schema: "atdd-workflow/message/v1",
      id: place.message,
      ...envelope,
      created_at,
      body,
    };
    const isNew = desk.create(MESSAGE, messageFile(place), message);
    for (const address of recipients) publish(desk, address, place);
    return isNew ? message : (findMessage(desk, place) ?? message);
  });
}

function requireBody(body: string): void {
  if (body.trim() === "") {
    throw new Refusal("empty-message", "The message has no text.", {
      hint: "Give it with --body or --body-file.",
    });
  }
  if (Buffer.byteLength(body) > BODY_LIMIT_BYTES) {
    throw new Refusal("too-long", "The body is over the limit of 1 MB for a message.", {
      hint: "Keep the long text in a file, and give its path instead.",
    });
  }
}

/** Now, or just after the latest of `times`: messages of one millisecond would sort by their random ids. */
function timeAfter(times: (string | undefined)[]): string {
  const present = Date.now();
  const successors = times.map((time) => Date.parse(time ?? "") + 1);
  return new Date(
    Math.max(present, ...successors.filter((time) => time < present + LONGEST_LEAD_MS)),
  ).toISOString();
}

import { Refusal } from "../../base/refusal.ts";
import type { Store } from "../../store/store.ts";
import { OPERATOR } from "../seats/address.ts";
import { aliasResolver } from "../seats/aliases.ts";
import { expandAddresses } from "./addressees.ts";
import { findMessage, type Message, recipientsOf } from "./message.ts";
import { requireRoute } from "./routing.ts";
import { send } from "./send.ts";
import type { SendAttempt } from "./send-once.ts";
import { readThread, type Thread } from "./thread.ts";

interface Post {
  /** If the thread has a message of this id, it is returned and nothing is sent. */
  id?: string;
  thread: string;
  from: string;
  to: string[] | "all";
  label?: string;
  body: string;
  expectsResult?: boolean;
  authorization?: Message["authorization"];
}

interface Reply {
  kind: "receipt" | "result";
  thread: string;
  /** The id of the message that is answered. */
  message: string;
  from: string;
  label?: string;
  body: string;
}

export function postMessage(desk: Store, post: Post, attempt?: SendAttempt): Message {
  const { id, body, authorization } = post;
  const thread = readThread(desk, post.thread);
  const stored = id === undefined ? undefined : findMessage(desk, { thread: thread.id, message: id });
  if (stored) return stored;

  const resolve = aliasResolver(desk);
  const from = resolve(post.from);
  if (authorization && from !== OPERATOR) {
    throw new Refusal("not-allowed", `Only ${OPERATOR} can post an authorization, not ${from}.`, {
      hint: "Ask the operator to post it.",
    });
  }

  const to = post.to === "all" ? post.to : expandAddresses(desk, post.to, from);
  const recipients = recipientsOf(thread, { from, to }, resolve);
  if (recipients.length === 0) {
    throw new Refusal("no-recipient", "The message would reach nobody.", { hint: "Name a seat with --to." });
  }
  requireParticipants(thread, [from, ...recipients]);
  for (const recipient of recipients) requireRoute(desk, { thread, from, to: recipient });

  const expects_result = post.expectsResult || undefined;
  const content = { from, to, kind: "message", expects_result, authorization, body } as const;
  return send(desk, { id, attempt, thread: thread.id, label: post.label ?? "message", recipients, content });
}

/** Goes to the sender alone. Routing does not bind it, or a request could be impossible to answer. */
export function postReply(desk: Store, reply: Reply, attempt?: SendAttempt): Message {
  const { kind, body } = reply;
  const thread = readThread(desk, reply.thread);
  const original = findMessage(desk, reply);
  if (!original) {
    throw new Refusal("not-found", `There is no message ${reply.message} in thread ${thread.id}.`, {
      hint: `deskmoot thread open ${thread.id}`,
    });
  }

  const resolve = aliasResolver(desk);
  const from = resolve(reply.from);
  const to = [resolve(original.from)];
  if (!recipientsOf(thread, original, resolve).includes(from)) {
    throw new Refusal("not-allowed", `Only a recipient of ${original.id} may reply, and ${from} is none.`, {
      hint: `deskmoot message read ${original.id}`,
    });
  }
  requireParticipants(thread, [from, ...to]);
  requireAnswerable(thread, original, kind);

  const content = { from, to, kind, in_reply_to: original.id, body };
  const label = reply.label ?? kind;
  const after = original.created_at;
  return send(desk, { attempt, thread: thread.id, label, recipients: to, after, content });
}

function requireParticipants(thread: Thread, addresses: string[]): void {
  const outsider = addresses.find((address) => !thread.participants.includes(address));
  if (outsider === undefined) return;

  throw new Refusal("not-participant", `${outsider} is not a participant of thread ${thread.id}.`, {
    hint: `deskmoot thread add ${thread.id} ${outsider}`,
  });
}

function requireAnswerable(thread: Thread, original: Message, kind: Reply["kind"]): void {
  if (original.kind === "receipt") {
    throw new Refusal("no-reply-expected", `${original.id} is a receipt, and a receipt takes no reply.`, {
      hint: "Nothing is owed for it. Go on with your work.",
    });
  }
  if (kind === "result" && !original.expects_result) {
    throw new Refusal("no-reply-expected", `${original.id} does not expect a result.`, {
      hint: `deskmoot post ${thread.id} --to ${original.from} --body '<text>'`,
    });
  }
}

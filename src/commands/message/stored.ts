import { findMessage, type Message, recipientsOf } from "../../desk/mail/message.ts";
import type { MessagePlace } from "../../desk/mail/paths.ts";
import { postReply } from "../../desk/mail/post.ts";
import { type SendAttempt, sendOnce } from "../../desk/mail/send-once.ts";
import { readThread } from "../../desk/mail/thread.ts";
import { aliasResolver } from "../../desk/seats/address.ts";
import { findSeat, type Seat } from "../../desk/seats/seat.ts";
import type { Context } from "../../engine/context.ts";
import { wakesByHost } from "../../features/live-seats/notices.ts";
import type { Store } from "../../store/store.ts";
import { actingAs } from "../call/actor.ts";

/** A message as the command that stored it reports it. */
type Posted = Message & { thread: string };

/** Stores and announces a message, unless a killed try of the same request has stored it. */
export function storeOnce<Request extends { thread: string }>(
  desk: Store,
  context: Context,
  request: Request,
  store: (desk: Store, request: Request, attempt: SendAttempt) => Message,
): Promise<Posted> {
  const { thread } = request;
  return sendOnce(desk, request, (attempt) => {
    const earlier = attempt.killed && findMessage(desk, { thread, message: attempt.killed });
    if (earlier) context.note("An interrupted command had stored this message, so it is not sent again.");
    return afterStoring(desk, context, thread, earlier || store(desk, request, attempt));
  });
}

/** Every message that a command stores passes here, once it is on disk and in its recipients' queues. */
export async function afterStoring(
  desk: Store,
  context: Context,
  thread: string,
  message: Message,
): Promise<Posted> {
  // The message is safe, so nothing that goes wrong from here on may fail the command.
  const warn = (error: Error): void =>
    context.warn(`The message is stored, but not announced. ${error.message}`);

  const seats = (await recipientSeats(desk, thread, message).catch(warn)) ?? [];
  for (const { address } of seats.filter(({ retired }) => retired && message.expects_result)) {
    context.warn(`${address} is retired, so its result may never come.`);
  }
  for (const seat of seats.filter(wakesByHost)) {
    const { announce } = await import("../../features/live-seats/notices.ts");
    await announce(desk, context, seat, thread).catch(warn);
  }
  return { ...message, thread };
}

/** For a step that gives only the ids of what it stored. */
export async function afterStoringAt(desk: Store, context: Context, place: MessagePlace): Promise<void> {
  const message = findMessage(desk, place);
  if (message) await afterStoring(desk, context, place.thread, message);
}

async function recipientSeats(desk: Store, thread: string, message: Message): Promise<Seat[]> {
  const recipients =
    message.to === "all" ? recipientsOf(readThread(desk, thread), message, aliasResolver(desk)) : message.to;
  return recipients.flatMap((address) => findSeat(desk, address) ?? []);
}

interface Reply {
  kind: "receipt" | "result";
  thread: string;
  message: string;
  from: string;
  body: string;
  label: string | undefined;
}

export async function storeReply(reply: Reply, context: Context): Promise<Posted> {
  const desk = await context.desk();
  return storeOnce(desk, context, { ...reply, from: actingAs(desk, reply.from, context) }, postReply);
}

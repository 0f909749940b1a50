import type { Message } from "../../desk/mail/message.ts";
import type { Store } from "../../store/store.ts";
import type { Context } from "../context.ts";

/** A message as the command that stored it reports it. */
export type Posted = Message & { thread: string };

/** Every message that a command stores passes here, once it is on disk and in its recipients' queues. */
export async function afterStoring(
  _desk: Store,
  _context: Context,
  thread: string,
  message: Message,
): Promise<Posted> {
  return { ...message, thread };
}

import * as v from "valibot";
import { compareAge, compareText } from "../../base/collections.ts";
import { Refusal } from "../../base/refusal.ts";
import type { Listing } from "../../store/listing.ts";
import { BrokenRecord } from "../../store/read.ts";
import type { RecordKind, Store } from "../../store/store.ts";
import type { Resolve } from "../seats/address.ts";
import { AuthorizationSchema } from "./authorization-schema.ts";
import { threadsHolding } from "./indexes.ts";
import { type MessagePlace, messageFile, placesIn, requireMailId } from "./paths.ts";
import { readThread, type Thread } from "./thread.ts";

export const BODY_LIMIT_BYTES = 1024 * 1024;

const MessageSchema = v.looseObject({
  schema: v.optional(v.literal("atdd-workflow/message/v1")),
  id: v.string(),
  from: v.string(),
  to: v.union([v.literal("all"), v.array(v.string())]),
  kind: v.optional(v.picklist(["message", "receipt", "result"]), "message"),
  in_reply_to: v.optional(v.string()),
  expects_result: v.optional(v.boolean()),
  authorization: v.optional(AuthorizationSchema),
  created_at: v.string(),
  body: v.string(),
});

export type Message = v.InferOutput<typeof MessageSchema>;

export const MESSAGE: RecordKind<Message> = { noun: "message", schema: MessageSchema };

/** A message with the thread that holds it. */
export interface Mail {
  thread: Thread;
  message: Message;
}

/** The file's name is the id, even where a copied file says otherwise. */
export function findMessage(desk: Store, place: MessagePlace): Message | undefined {
  const message = desk.find(MESSAGE, messageFile(place));
  return message && { ...message, id: place.message };
}

export function readMessage(desk: Store, id: string): Mail {
  const [thread, ...others] = threadsHolding(desk, requireMailId("M", id));
  if (others.length > 0) {
    throw new Refusal(
      "ambiguous",
      `Message ${id} is in several threads: ${[thread, ...others].join(", ")}.`,
      {
        hint: `deskmoot thread open ${thread}`,
      },
    );
  }

  const message = thread === undefined ? undefined : findMessage(desk, { thread, message: id });
  if (thread !== undefined && message) return { thread: readThread(desk, thread), message };
  throw new Refusal("not-found", `There is no message ${id}.`, {
    hint: "Check the id. If it was posted on another machine, pull the Desk first.",
  });
}

/** Oldest first. */
export function threadMessages(desk: Store, threadId: string): Listing<Message> {
  const listing = readMessages(desk, placesIn(desk, threadId));
  const rows = listing.rows.map(({ message }) => message);
  return { ...listing, rows: rows.sort((a, b) => compareAge(a, b) || compareText(a.id, b.id)) };
}

export function readMessages(
  desk: Store,
  places: MessagePlace[],
): Listing<{ thread: string; message: Message }> {
  const listing: Listing<{ thread: string; message: Message }> = { rows: [], faults: [] };
  for (const place of places) {
    try {
      const message = findMessage(desk, place);
      if (message) listing.rows.push({ thread: place.thread, message });
    } catch (error) {
      if (!(error instanceof BrokenRecord)) throw error;
      listing.faults.push({ file: messageFile(place), line: error.line, message: error.reason });
    }
  }
  return listing;
}

/** `all` means the thread's present participants but the sender. */
export function recipientsOf(
  thread: Pick<Thread, "participants">,
  { from, to }: Pick<Message, "from" | "to">,
  resolve: Resolve,
): string[] {
  if (to !== "all") return [...new Set(to.map(resolve))];
  return [...new Set(thread.participants.map(resolve))].filter((address) => address !== resolve(from));
}

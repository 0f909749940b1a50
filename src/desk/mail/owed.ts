import { compareAge } from "../../base/collections.ts";
import type { Listing } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";
import { aliasResolver } from "../seats/address.ts";
import { MESSAGE, type Message, recipientsOf } from "./message.ts";
import { allPlaces, type MessagePlace, messageFile } from "./paths.ts";
import { listThreads } from "./thread.ts";

export interface OwedResult extends MessagePlace {
  subject: string;
  from: string;
  owedBy: string[];
  created_at: string;
}

type Envelope = MessagePlace &
  Pick<Message, "from" | "to" | "created_at"> & { asks?: boolean; answers?: string };

/** The requests that a recipient has yet to post a result for, oldest first. It reads the threads, not the queues. */
export function owedResults(desk: Store): Listing<OwedResult> {
  const threads = listThreads(desk);
  const files = allPlaces(desk).map(messageFile);
  if (files.length === 0) return { rows: [], faults: threads.faults };

  const messages = desk.list(MESSAGE, "requests", files, toEnvelope);
  const envelopes = messages.rows.filter((envelope) => envelope !== null);
  const resolve = aliasResolver(desk);
  const threadsById = new Map(threads.rows.map((thread) => [thread.id, thread]));
  const results = envelopes.filter(({ answers }) => answers !== undefined);
  const answered = new Set(
    results.map(({ thread, answers, from }) => `${thread}/${answers}/${resolve(from)}`),
  );

  const rows = envelopes.flatMap((request): OwedResult[] => {
    const { thread, message, from, created_at } = request;
    const record = threadsById.get(thread);
    if (!request.asks || !record) return [];

    const recipients = recipientsOf(record, request, resolve);
    const owedBy = recipients.filter((address) => !answered.has(`${thread}/${message}/${address}`));
    if (owedBy.length === 0) return [];
    return [{ thread, subject: record.subject, message, from: resolve(from), owedBy, created_at }];
  });
  return { rows: rows.sort(compareAge), faults: [...threads.faults, ...messages.faults] };
}

/** The ids of the messages that a seat has posted a result for. */
export function answeredBy(desk: Store, address: string): Set<string> {
  const resolve = aliasResolver(desk);
  const { rows } = desk.list(MESSAGE, "requests", allPlaces(desk).map(messageFile), toEnvelope);
  return new Set(
    rows.flatMap((each) => (each?.answers && resolve(each.from) === address ? each.answers : [])),
  );
}

/** Null for what neither asks for a result nor gives one, which keeps the index small. */
function toEnvelope(stored: Message, file: string): Envelope | null {
  const { from, to, kind, created_at } = stored;
  const asks = stored.expects_result && kind !== "receipt";
  const answers = kind === "result" ? stored.in_reply_to : undefined;
  if (!asks && answers === undefined) return null;

  const [, thread = "", name = ""] = file.split("/");
  return { thread, message: name.slice(0, -".yaml".length), from, to, created_at, asks, answers };
}

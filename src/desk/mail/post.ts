import { Refusal } from "../../base/refusal.ts";
import { unlessBroken } from "../../store/read.ts";
import type { Store } from "../../store/store.ts";
import { aliasResolver, OPERATOR, parseAddress } from "../seats/address.ts";
import { findSeat } from "../seats/seat.ts";
import { findTask, isFinished, listTasks, type TaskRow, taskName } from "../tasks/task.ts";
import { indexMessage, PairIndex } from "./indexes.ts";
import { BODY_LIMIT_BYTES, findMessage, MESSAGE, type Message, recipientsOf } from "./message.ts";
import { mailId, messageFile } from "./paths.ts";
import { dequeue, enqueue, lastQueuedAt, markPublished, queuedHere, withQueues } from "./queue.ts";
import type { SendAttempt } from "./send-once.ts";
import { expandAddresses, readThread, roleOf, type Thread } from "./thread.ts";

/** A time further ahead than this comes from a wrong clock, and is not followed. */
const LONGEST_LEAD_MS = 60_000;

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
  return deliverMessage(desk, {
    id,
    attempt,
    thread: thread.id,
    label: post.label ?? "message",
    recipients,
    content,
  });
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
    throw new Refusal(
      "not-allowed",
      `Only a recipient of ${original.id} may reply, and ${from} is not one.`,
      {
        hint: `deskmoot message read ${original.id}`,
      },
    );
  }
  requireParticipants(thread, [from, ...to]);
  requireAnswerable(thread, original, kind);

  const content = { from, to, kind, in_reply_to: original.id, body };
  const label = reply.label ?? kind;
  const after = original.created_at;
  return deliverMessage(desk, { attempt, thread: thread.id, label, recipients: to, after, content });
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

interface Route {
  thread: Pick<Thread, "task">;
  from: string;
  to: string;
}

/** Work between drivers, and questions for the operator, go through a coordinator. */
export function requireRoute(desk: Store, route: Route): void {
  const { from, to } = route;
  const role = roleOf(desk, from);
  const hint = "Write to your coordinator, who can pass it on: --to <coordinator>";

  if (to === OPERATOR && !["main", "coordinator", "operator"].includes(role)) {
    throw new Refusal(
      "not-allowed",
      `Only a main or coordinator seat may write to ${to}, and ${from} is a ${role}.`,
      {
        hint,
      },
    );
  }
  if (role === "driver" && findSeat(desk, to)?.role !== "coordinator" && !worksFor(desk, route)) {
    const rule = "A driver may write only to coordinators and to the coordinator of its own unfinished task";
    throw new Refusal("not-allowed", `${rule}, so ${from} cannot write to ${to}.`, { hint });
  }
}

/** Refuses a thread of drivers alone, if none of them may write to another. */
export function requireSomeRoute(desk: Store, participants: string[]): void {
  const seats = expandAddresses(desk, participants);
  if (seats.length < 2 || seats.some((seat) => roleOf(desk, seat) !== "driver")) return;
  if (seats.some((from) => seats.some((to) => to !== from && worksFor(desk, { thread: {}, from, to }))))
    return;

  throw new Refusal(
    "not-allowed",
    "Drivers may not write to each other, so nobody could post in this thread.",
    {
      hint: "Add their coordinator to --with, who can pass messages on.",
    },
  );
}

/** Tries the thread's task and those that answered before, so that the project is seldom listed. */
function worksFor(desk: Store, { thread, from, to }: Route): boolean {
  const joinsThem = (task: TaskRow | undefined): boolean =>
    task?.assignee === from && task.coordinator === to && !isFinished(task);

  const earlier = new PairIndex(desk.local("index", "driver-tasks"));
  const likely = [thread.task ?? "", ...earlier.get(from).toReversed()];
  if (likely.some((name) => joinsThem(taskNamed(desk, name)))) return true;

  const task = listTasks(desk, parseAddress(from).project).rows.find(joinsThem);
  if (task) earlier.add([[from, taskName(task)]]);
  return task !== undefined;
}

function taskNamed(desk: Store, name: string): TaskRow | undefined {
  const [project, id] = name.split("/");
  return project && id ? unlessBroken(() => findTask(desk, project, id)) : undefined;
}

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
export function deliverMessage(desk: Store, sending: Sending): Message {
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
    for (const address of recipients) markPublished(desk, address, place);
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

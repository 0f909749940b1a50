import { existsSync } from "node:fs";
import * as v from "valibot";
import { Refusal } from "../../base/refusal.ts";
import type { Listing } from "../../store/listing.ts";
import type { RecordKind, Store } from "../../store/store.ts";
import { noSuch } from "../missing.ts";
import { projectFolder, quoteBareTemplates } from "../projects/project.ts";
import { aliasResolver, OPERATOR, parseAddress, presentAddresses, type Resolve } from "../seats/address.ts";
import { listSeats, readSeat } from "../seats/seat.ts";
import { startLook } from "./indexes.ts";
import { mailId, threadFile, threadIds } from "./paths.ts";
import type { SendAttempt } from "./send-once.ts";

const LONGEST_SUBJECT = 1000;

const ThreadSchema = v.looseObject({
  schema: v.optional(v.literal("atdd-workflow/thread/v1")),
  id: v.string(),
  participants: v.array(v.string()),
  subject: v.string(),
  state: v.optional(v.picklist(["open", "closed"]), "open"),
  task: v.optional(v.string()),
  summary: v.optional(v.string()),
});

export type Thread = v.InferOutput<typeof ThreadSchema>;

const THREAD: RecordKind<Thread> = { noun: "thread", schema: ThreadSchema };

interface Opening {
  /** If a thread of this id exists, it is returned as it is. */
  id?: string;
  participants: string[];
  subject: string;
  /** `<project>/<id>` */
  task?: string;
}

export function startThread(
  desk: Store,
  { id, participants, subject, task }: Opening,
  note?: SendAttempt["note"],
): Thread {
  requireSubject(subject);
  const thread: Thread = {
    schema: "atdd-workflow/thread/v1",
    id: id ?? mailId("T", subject),
    participants: expandAddresses(desk, participants),
    subject,
    state: "open",
    task,
  };
  if (thread.participants.length < 2) {
    throw new Refusal("too-few-participants", "A thread needs two or more different participants.", {
      hint: "Name them all, yourself too: --with main@shop,driver.cart@shop",
    });
  }

  note?.(thread.id);
  return storeThread(desk, thread);
}

/** Takes the participants as they are, whether or not their seats have reached this machine. */
export function storeThread(desk: Store, thread: Thread): Thread {
  // A Desk's first thread: there is no older mail, so whatever Git brings later is news.
  if (!existsSync(desk.path("threads"))) startLook(desk, "queued").finish();
  return desk.create(THREAD, threadFile(thread.id), thread) ? thread : readThread(desk, thread.id);
}

function requireSubject(subject: string): void {
  if (subject.trim() !== "" && subject.length <= LONGEST_SUBJECT) return;
  throw new Refusal("bad-subject", `A subject needs from 1 to ${LONGEST_SUBJECT} characters.`, {
    hint: "Name the topic in a line, and post the rest as a message.",
  });
}

export function addParticipants(desk: Store, id: string, addresses: string[]): Thread {
  const newcomers = expandAddresses(desk, addresses);
  const resolve = aliasResolver(desk);

  return desk.update(THREAD, threadFile(id), (thread) => {
    if (!thread) throw noSuchThread(desk, id);

    const present = thread.participants.map(resolve);
    const added = newcomers.filter((address) => !present.includes(address));
    return added.length === 0 ? thread : { ...thread, participants: [...thread.participants, ...added] };
  });
}

/** The folder's name is the id, even where a copied file says otherwise. */
export function findThread(desk: Store, id: string): Thread | undefined {
  const thread = desk.find(THREAD, threadFile(id));
  return thread && withPresentSeats({ ...thread, id }, presentAddresses(desk));
}

export function readThread(desk: Store, id: string): Thread {
  const thread = findThread(desk, id);
  if (!thread) throw noSuchThread(desk, id);
  return thread;
}

export function listThreads(desk: Store): Listing<Thread> {
  const files = threadIds(desk).map(threadFile);
  const { rows, faults } = desk.list(THREAD, "threads", files, (thread, file) => ({
    ...thread,
    id: file.split("/")[1] ?? thread.id,
  }));
  const resolve = presentAddresses(desk);
  return { rows: resolve ? rows.map((thread) => withPresentSeats(thread, resolve)) : rows, faults };
}

function withPresentSeats(thread: Thread, resolve: Resolve | undefined): Thread {
  return resolve ? { ...thread, participants: [...new Set(thread.participants.map(resolve))] } : thread;
}

function noSuchThread(desk: Store, id: string): Refusal {
  const others = threadIds(desk).filter((other) => other !== id);
  return noSuch("thread", id, others, "deskmoot thread list");
}

const GroupSchema = v.looseObject({ members: v.optional(v.array(v.string())), role: v.optional(v.string()) });
const GROUPS = {
  noun: "project",
  mend: quoteBareTemplates,
  schema: v.looseObject({ groups: v.optional(v.record(v.string(), GroupSchema)) }),
};

/** Refuses an address that has no seat. The operator needs none. */
export function roleOf(desk: Store, address: string): string {
  return address === OPERATOR ? "operator" : readSeat(desk, address).role;
}

/** The seats that addresses, aliases and groups stand for, each once. A group leaves out `sender`. */
export function expandAddresses(desk: Store, addresses: string[], sender?: string): string[] {
  const resolve = aliasResolver(desk);
  const expanded = addresses.map(resolve).flatMap((address) => {
    const members = groupMembers(desk, address)?.map(resolve);
    return members?.filter((member) => member !== sender) ?? [address];
  });

  const seats = [...new Set(expanded)];
  for (const address of seats) roleOf(desk, address);
  return seats;
}

function groupMembers(desk: Store, address: string): string[] | undefined {
  if (address === OPERATOR) return undefined;

  const { project } = parseAddress(address);
  const group = desk.find(GROUPS, `${projectFolder(project)}/project.yaml`)?.groups?.[address];
  if (!group) return undefined;
  if (group.members) return group.members;

  const holders = listSeats(desk, project).rows.filter((seat) => seat.role === group.role && !seat.retired);
  return holders.map((seat) => seat.address);
}

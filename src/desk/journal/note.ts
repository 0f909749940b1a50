import * as v from "valibot";
import { digest, randomHex } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import type { Listing } from "../../store/listing.ts";
import type { RecordKind, Store } from "../../store/store.ts";
import { entryFile, entryTime, listJournal, requireWithin, TimeSchema } from "./entries.ts";

const LONGEST_BODY_BYTES = 10 * 1024;
const LONGEST_AUTHOR_BYTES = 128;
const LONGEST_HANDOFF_BYTES = 4096;

export const LABEL_STATUSES = ["active", "blocked", "ready_to_merge", "done", "settled", "parked"] as const;

/** The author of the notes that Deskmoot writes by itself. */
export const DAEMON = "daemon";

export const CLOSING_TAG = "[workflow:close]";

const MERGED = /^\[auto:pr:\d+:merged\]/;
const RECENT_MS = 30 * 60 * 1000;
const STALLED_MS = 24 * 60 * 60 * 1000;

const text = v.optional(v.string());

/** Where the coordinator sat when it wrote the note. */
const HandoffSchema = v.looseObject({
  pane: text,
  session: text,
  workdir: text,
  runtime: text,
  /** The terminal host told some of it. */
  detected: v.optional(v.boolean()),
});

/** Who a remembered note is for. With neither field, every agent in every repository. */
const MemoryScopeSchema = v.looseObject({
  agent: v.optional(v.string()),
  project: v.optional(v.string()),
});

export type MemoryScope = v.InferOutput<typeof MemoryScopeSchema>;

const NoteSchema = v.looseObject({
  schema: v.literal("deskmoot/note/v1"),
  id: v.string(),
  workflow: v.string(),
  author: text,
  body: v.string(),
  created_at: TimeSchema,
  /** The workflow's status from this note on. Empty unsets it. */
  status: v.optional(v.picklist([...LABEL_STATUSES, ""])),
  handoff: v.optional(HandoffSchema),
  /** Makes the note a memory too. Being one file, the two are saved together or not at all. */
  remember: v.optional(MemoryScopeSchema),
});

export type Note = v.InferOutput<typeof NoteSchema>;
export type Handoff = v.InferOutput<typeof HandoffSchema>;
export type LabelStatus = (typeof LABEL_STATUSES)[number];
export type NoteSpec = Pick<Note, "workflow" | "author" | "body" | "status" | "handoff" | "remember">;

const NOTE: RecordKind<Note> = { noun: "note", schema: NoteSchema };

/** With a `cause` the id derives from it, so a repeat writes nothing and returns the first note. */
export function addNote(desk: Store, spec: NoteSpec, { cause }: { cause?: string } = {}): Note {
  requireFitNote(spec);

  const id = `N-${cause === undefined ? randomHex(12) : digest(`${spec.workflow} ${cause}`, 12)}`;
  const file = entryFile(spec.workflow, id);
  const note: Note = { schema: "deskmoot/note/v1", id, created_at: entryTime(), ...spec };
  if (desk.create(NOTE, file, note)) return note;

  return (cause !== undefined && desk.find(NOTE, file)) || addNote(desk, spec, { cause });
}

/** Oldest first; of every label unless one is given. */
export function listNotes(desk: Store, label?: string): Listing<Note> {
  return listJournal(desk, NOTE, "N", label);
}

export function requireFitNote({ body, author, handoff }: NoteSpec): void {
  if (body.trim() === "") {
    throw new Refusal("empty-note", "The note is empty.", { hint: "Say what happened." });
  }
  requireWithin("note", body, LONGEST_BODY_BYTES);
  requireWithin("author", author, LONGEST_AUTHOR_BYTES);
  for (const field of ["pane", "session", "workdir"] as const) {
    requireWithin(field, handoff?.[field], LONGEST_HANDOFF_BYTES);
  }
}

export type DerivedState = "active" | "recent" | "stalled" | "settled";

type JournalNote = Pick<Note, "author" | "body" | "created_at" | "status">;

/** What a label's jobs say of it. Times are milliseconds since the epoch. */
export interface LabelActivity {
  /** Whether a job is queued or running. */
  busy: boolean;
  lastAt: number;
  /** When work last failed or got stuck. */
  setbackAt: number | undefined;
}

/** The status after `notes`, oldest first. A note that Deskmoot did not write reopens a closed workflow. */
export function statusAfter(notes: JournalNote[]): LabelStatus | undefined {
  let status: LabelStatus | undefined;
  for (const note of notes) {
    if (note.status !== undefined) status = note.status || undefined;
    else if (isClosed(status) && note.author !== DAEMON) status = "active";
  }
  return status;
}

export function derivedState(notes: JournalNote[], activity: LabelActivity, now: number): DerivedState {
  if (isClosed(statusAfter(notes))) return "settled";
  if (activity.busy) return "active";

  const quietMs = now - activity.lastAt;
  if (quietMs <= RECENT_MS) return "recent";

  const { setbackAt } = activity;
  const isUnanswered = setbackAt !== undefined && !notes.some((note) => answers(note, setbackAt));
  return isUnanswered && quietMs < STALLED_MS ? "stalled" : "settled";
}

function isClosed(status: LabelStatus | undefined): boolean {
  return status === "done" || status === "settled";
}

function answers({ author, body, created_at }: JournalNote, setbackAt: number): boolean {
  return (author !== DAEMON || MERGED.test(body)) && Date.parse(created_at) >= setbackAt;
}

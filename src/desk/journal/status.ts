import type { LabelStatus, Note } from "./note.ts";

/** The author of the notes that Deskmoot writes by itself. */
export const DAEMON = "daemon";

export const CLOSING_TAG = "[workflow:close]";

const MERGED = /^\[auto:pr:\d+:merged\]/;
const RECENT_MS = 30 * 60 * 1000;
const STALLED_MS = 24 * 60 * 60 * 1000;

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

import { commandLine } from "../../base/shell-word.ts";
import type { Note } from "./note.ts";

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** What goes before a session's id to take it up in a terminal. */
const RESUME = new Map([
  ["claude", "claude --resume"],
  ["codex", "codex resume"],
  ["pi", "pi --session"],
  ["gemini", "gemini --resume"],
]);

export const RESUMABLE_RUNTIMES = [...RESUME.keys()];

export interface LatestHandoff {
  pane: string | null;
  session: string | null;
  workdir: string | null;
  runtime: string | null;
  /** A shell command that takes the session up again. */
  resume: string | null;
  /** The author and time of the note that last changed it. */
  author: string | null;
  updated_at: string;
}

export function isFullUuid(text: string | undefined): text is string {
  return text !== undefined && UUID.test(text);
}

/** Where the coordinator is after `notes`, oldest first. Each changes the fields that it has; empty clears one. */
export function handoffAfter(
  notes: Pick<Note, "author" | "created_at" | "handoff">[],
): LatestHandoff | undefined {
  let latest: LatestHandoff | undefined;

  for (const { handoff, author, created_at } of notes) {
    if (!handoff) continue;

    // The session of the pane before would not be found in this pane's folder.
    const before = handoff.detected && handoff.pane !== latest?.pane ? undefined : latest;
    const session = (handoff.session ?? before?.session) || null;
    const workdir = (handoff.workdir ?? before?.workdir) || null;
    const runtime = handoff.runtime ?? (session === before?.session ? before.runtime : null);
    latest = {
      pane: (handoff.pane ?? before?.pane) || null,
      session,
      workdir,
      runtime,
      resume: resumeCommand(session, workdir, runtime),
      author: author ?? null,
      updated_at: created_at,
    };
  }
  return latest;
}

function resumeCommand(
  session: string | null,
  workdir: string | null,
  runtime: string | null,
): string | null {
  const program = RESUME.get(runtime ?? "claude");
  if (!program || !isFullUuid(session ?? undefined)) return null;
  return workdir ? `cd ${commandLine(workdir)} && ${program} ${session}` : `${program} ${session}`;
}

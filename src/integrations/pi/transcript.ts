import { readFileSync, statSync } from "node:fs";
import * as v from "valibot";
import { Refusal } from "../../base/refusal.ts";
import { readIfThere } from "../../store/files.ts";
import type { PiModel, TranscriptEntry } from "./entries.ts";

const HeaderSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ type: v.literal("session"), id: v.string() }),
);

/** A transcript's bytes, and the session that its first line names. */
export function readTranscript(path: string): { id: string; bytes: Buffer } {
  const hint = "Pi shows the path with /session, and writes the file after the first message.";
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw new Refusal("no-transcript", `There is no Pi transcript at ${path}.`, { hint });
  }

  const bytes = readFileSync(path);
  const lineEnd = bytes.indexOf("\n");
  const header = v.safeParse(
    HeaderSchema,
    bytes.toString("utf8", 0, lineEnd < 0 ? undefined : lineEnd).trim(),
  );
  if (header.success) return { id: header.output.id, bytes };
  throw new Refusal("bad-transcript", `${path} does not begin with the header of a Pi session.`, { hint });
}

export function requireTranscript(path: string, session: string): void {
  const { id } = readTranscript(path);
  if (id === session) return;
  throw new Refusal("bad-transcript", `${path} is the transcript of ${id}, not of ${session}.`, {
    hint: "Pi shows its session and path with /session.",
  });
}

/** The active branch of a transcript, oldest first. Pi writes no file before the first message. */
export function readBranch(path: string): TranscriptEntry[] {
  return activeBranch(readIfThere(path) ?? "");
}

/** A transcript is a tree, and its active branch leads from the last entry to the root. */
export function activeBranch(jsonLines: string): TranscriptEntry[] {
  const entries = jsonLines.split("\n").flatMap((line) => parseEntry(line) ?? []);
  const unvisited = new Map(entries.map((entry) => [entry.id, entry]));

  const branch: TranscriptEntry[] = [];
  for (let entry = entries.at(-1); entry; entry = unvisited.get(entry.parentId ?? "")) {
    unvisited.delete(entry.id);
    branch.push(entry);
  }
  return branch.reverse();
}

export function modelOf(branch: TranscriptEntry[]): PiModel | undefined {
  const { provider, modelId } = branch.findLast(({ type }) => type === "model_change") ?? {};
  return provider && modelId ? { provider, model: modelId } : undefined;
}

/** Nothing for the header, or for a line that Pi is still writing. */
function parseEntry(line: string): TranscriptEntry | undefined {
  try {
    const entry = JSON.parse(line);
    return typeof entry?.id === "string" && entry.type !== "session" ? entry : undefined;
  } catch {
    return undefined;
  }
}

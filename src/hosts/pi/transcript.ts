import { readFileSync } from "node:fs";
import { isMissing } from "../../store/files.ts";
import type { PiModel, TranscriptEntry } from "./entries.ts";

/** The active branch of a transcript, oldest first. Pi writes no file before the first message. */
export function readBranch(path: string): TranscriptEntry[] {
  try {
    return activeBranch(readFileSync(path, "utf8"));
  } catch (error) {
    if (isMissing(error)) return [];
    throw error;
  }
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

import { readFileSync, statSync } from "node:fs";
import * as v from "valibot";
import { Refusal } from "../../base/refusal.ts";
import { readIfThere } from "../../store/files.ts";

export const WAKE_COMMAND = "flow-wake";
export const REQUEST_ID = /^[A-Za-z0-9][A-Za-z0-9._-]{5,127}$/;

/** The `customType` of each message that the extension gives to the model. */
export const START_MESSAGE = "atdd-flow-start";
export const MAIL_MESSAGE = "atdd-flow-mail";
export const HANDOVER_MESSAGE = "atdd-flow-context-handover-replacement";

/** The `customType` of each entry that the extension adds to the transcript alone. */
export const CAPABILITY = "flow-wake-capability/v1";
export const REQUEST = "flow-wake-request/v1";
export const RESULT = "flow-wake-result/v1";

const ModelSchema = v.object({ provider: v.string(), model: v.string(), thinking: v.optional(v.string()) });

const SCHEMAS = {
  [CAPABILITY]: v.object({ seat: v.string(), pi_session: v.string(), pane: v.optional(v.string()) }),
  [REQUEST]: v.object({
    request_id: v.string(),
    seat: v.string(),
    pi_session: v.string(),
    pi_session_path: v.optional(v.string()),
    herdr_session: v.optional(v.string()),
    pane: v.optional(v.string()),
    candidate: v.optional(v.string()),
    source: ModelSchema,
  }),
  [RESULT]: v.object({
    request_id: v.string(),
    outcome: v.picklist(["woke", "swapped+woke", "failed"]),
    target: v.optional(ModelSchema),
    reason: v.optional(v.string()),
  }),
};

export type EntryType = keyof typeof SCHEMAS;
export type DataOf<T extends EntryType> = v.InferOutput<(typeof SCHEMAS)[T]>;
export type PiModel = v.InferOutput<typeof ModelSchema>;
export type WakeRequest = DataOf<typeof REQUEST>;

/** The fields of a line of Pi's transcript that matter here. */
export interface TranscriptEntry {
  type: string;
  id: string;
  parentId?: string | null;
  customType?: string;
  data?: unknown;
  details?: unknown;
  provider?: string;
  modelId?: string;
}

export function modelName({ provider, model }: PiModel): string {
  return `${provider}/${model}`;
}

/** The entry's data, if it is a well-formed one of that type. */
export function dataOf<T extends EntryType>(type: T, entry: TranscriptEntry): DataOf<T> | undefined {
  if (entry.type !== "custom" || entry.customType !== type) return undefined;
  const parsed = v.safeParse(SCHEMAS[type], entry.data);
  return parsed.success ? parsed.output : undefined;
}

/** One text field of the `details` of a message that the extension gave to the model. */
export function detailOf(type: string, name: string, entry: TranscriptEntry): string | undefined {
  if (entry.type !== "custom_message" || entry.customType !== type) return undefined;
  const value = (entry.details as Record<string, unknown> | undefined)?.[name];
  return typeof value === "string" ? value : undefined;
}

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

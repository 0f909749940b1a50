import * as v from "valibot";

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

import * as v from "valibot";
import type { RecordKind, Store } from "../../store/store.ts";
import { GrantSchema, SourceSchema, TargetSchema, text } from "./tuple.ts";

export const REQUEST_SCHEMA = "atdd-flow/context-handover-replacement-request/v1";

const SupersessionSchema = v.looseObject({
  prior_request: v.looseObject({
    path: text,
    sha256: text,
    task: text,
    handover: text,
    handover_sha256: text,
    archive: text,
  }),
  prior_receipt: v.looseObject({ path: text, sha256: text, successor_session: text }),
  canonical_source: v.looseObject({ ...SourceSchema.entries, cwd: text, launch_receipt: text }),
  live_source: v.looseObject({
    ...SourceSchema.entries,
    cwd: text,
    agent: text,
    authorization_hash: text,
    verified_at: text,
  }),
});

export const RequestSchema = v.looseObject({
  schema: v.literal(REQUEST_SCHEMA),
  seat: text,
  task: text,
  handover: v.looseObject({ id: text, sha256: text }),
  authorization: GrantSchema,
  source: SourceSchema,
  target: TargetSchema,
  created_at: text,
  supersession: v.optional(SupersessionSchema),
});

/** A main seat's word that its Pi is to leave, and who may follow it. */
export type ReplacementRequest = v.InferOutput<typeof RequestSchema>;
export type Supersession = v.InferOutput<typeof SupersessionSchema>;

export const REPLACEMENT_REQUEST: RecordKind<ReplacementRequest> = { noun: "replacement request", schema: RequestSchema };

export function requestFile(seat: string): string {
  return `.atdd-flow/handover-replacements/${encodeURIComponent(seat)}.yaml`;
}

export function findReplacementRequest(desk: Store, seat: string): ReplacementRequest | undefined {
  return desk.find(REPLACEMENT_REQUEST, requestFile(seat));
}

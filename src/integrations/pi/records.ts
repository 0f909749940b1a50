import { isDeepStrictEqual } from "node:util";
import * as v from "valibot";
import { isMapping } from "../../base/collections.ts";
import { randomHex, requireName } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import type { Seat } from "../../desk/seats/seat.ts";
import type { Listing } from "../../store/listing.ts";
import { removeLock, tryLock } from "../../store/lock.ts";
import type { RecordKind, Store } from "../../store/store.ts";
import { explainingWriteErrors } from "../../store/write.ts";
import { herdrBinding } from "../herdr/host.ts";

export const text = v.pipe(v.string(), v.regex(/\S/, "must not be empty"));

/** The three ways in which launch records say where a Pi is. */
export const BoundPaneSchema = v.looseObject({ herdr_session: text, pane: text });
export const TargetSchema = v.looseObject({ ...BoundPaneSchema.entries, cwd: text });
const SourceSchema = v.looseObject({
  pi_session: text,
  pi_session_path: text,
  ...BoundPaneSchema.entries,
});

export type PiSource = v.InferOutput<typeof SourceSchema>;

/** An authorization, pinned to its bytes. */
const GrantSchema = v.looseObject({ id: text, hash: text });

export type Grant = v.InferOutput<typeof GrantSchema>;

/** Names each field of `wanted` that `found` lacks or has otherwise. Empty if there is none. */
export function differences(wanted: object, found: unknown, prefix = ""): string {
  const faults = Object.entries(wanted).map(([key, value]) => {
    const actual = isMapping(found) ? found[key] : undefined;
    if (isMapping(value)) return differences(value, actual, `${prefix}${key}.`);
    return actual === value ? "" : `${prefix}${key} is ${actual ?? "missing"}, not ${value ?? "missing"}`;
  });
  return faults.filter(Boolean).join("; ");
}

export function piSourceOf({ pi_session, pi_session_path, herdr_session, pane }: PiSource): PiSource {
  return { pi_session, pi_session_path, herdr_session, pane };
}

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

const RequestSchema = v.looseObject({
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

export const REPLACEMENT_REQUEST: RecordKind<ReplacementRequest> = {
  noun: "replacement request",
  schema: RequestSchema,
};

export function requestFile(seat: string): string {
  return `.atdd-flow/handover-replacements/${encodeURIComponent(seat)}.yaml`;
}

export function findReplacementRequest(desk: Store, seat: string): ReplacementRequest | undefined {
  return desk.find(REPLACEMENT_REQUEST, requestFile(seat));
}

export const RECEIPT_SCHEMA = "atdd-flow/pi-runtime-launch-receipt/v1";
export const RECEIPTS = ".atdd-flow/runtime-launch";

const ReceiptSchema = v.looseObject({
  schema: v.literal(RECEIPT_SCHEMA),
  seat: text,
  tasks: v.array(text),
  candidate: text,
  selection: v.variant("result", [
    v.looseObject({ result: v.literal("selected"), confidence: v.number(), model: v.optional(text) }),
    v.looseObject({ result: v.literal("fallback"), reason: text }),
  ]),
  ...SourceSchema.entries,
  created_at: text,
  handover_replacement: v.optional(v.looseObject({ request: RequestSchema, successor_session: text })),
  relocation: v.optional(
    v.looseObject({
      source_herdr_session: text,
      source_pane: text,
      authorization: GrantSchema,
      backup: text,
      backup_sha256: text,
    }),
  ),
});

/** The proof that one Pi was started in one pane, and was seen there. */
export type LaunchReceipt = v.InferOutput<typeof ReceiptSchema>;

const RECEIPT: RecordKind<LaunchReceipt> = {
  noun: "launch receipt",
  schema: ReceiptSchema,
  madeInOnePlace: true,
};

/** Only the name counts in a stored path, so a binding still finds its receipt after the Desk has moved. */
export function receiptFile(stored: string): string {
  return `${RECEIPTS}/${requireName("receipt", stored.slice(stored.lastIndexOf("/") + 1))}`;
}

export function newReceiptFile(piSession: string): string {
  return `${RECEIPTS}/${requireName("Pi session", piSession)}-${randomHex(8)}.yaml`;
}

export function createReceipt(desk: Store, file: string, receipt: LaunchReceipt): boolean {
  return desk.create(RECEIPT, file, receipt);
}

/** The receipt that the seat's binding names. */
export function findBoundReceipt(desk: Store, { runtime }: Seat): LaunchReceipt | undefined {
  return runtime?.launch_receipt ? desk.find(RECEIPT, receiptFile(runtime.launch_receipt)) : undefined;
}

/** All launches of a seat, oldest first. */
export function listLaunches(desk: Store, seat: string): Listing<{ file: string; receipt: LaunchReceipt }> {
  const files = desk.ids(RECEIPTS).map((id) => `${RECEIPTS}/${id}.yaml`);
  const listing = desk.list(RECEIPT, "launches", files, (receipt, file) => ({ file, receipt }));
  const rows = listing.rows.filter(({ receipt }) => receipt.seat === seat);
  return { ...listing, rows: rows.sort((a, b) => a.receipt.created_at.localeCompare(b.receipt.created_at)) };
}

/** Whether the receipt's Pi is the successor that the request asked for, and so must not leave for it. */
export function consumes(receipt: LaunchReceipt | undefined, request: ReplacementRequest): boolean {
  return isDeepStrictEqual(receipt?.handover_replacement?.request, request);
}

/** Where the seat's record says that its Pi is. */
export function boundSource(desk: Store, seat: Seat): Partial<PiSource> {
  const { application, pi_session, pi_session_path } = seat.runtime ?? {};
  const binding = application === "herdr" ? herdrBinding(desk, seat) : undefined;
  return { pi_session, pi_session_path, herdr_session: binding?.session, pane: binding?.pane };
}

/** A second attempt is refused and does not wait, since all that it has checked is about to change. */
export async function withLockOrRefuse<T>(
  lockFile: string,
  activity: string,
  work: () => Promise<T>,
): Promise<T> {
  const lock = explainingWriteErrors(lockFile, () => tryLock(lockFile));
  if (!lock) {
    throw new Refusal("busy", `Another process is ${activity}.`, { hint: "Let it finish, and look again." });
  }

  try {
    return await work();
  } finally {
    lock.release();
    removeLock(lockFile);
  }
}

import { isDeepStrictEqual } from "node:util";
import * as v from "valibot";
import { randomHex, requireName } from "../../base/names.ts";
import type { Seat } from "../../desk/seats/seat.ts";
import type { Listing, RecordKind, Store } from "../../store/store.ts";
import { type ReplacementRequest, RequestSchema } from "./replacement-request.ts";
import { GrantSchema, SourceSchema, text } from "./tuple.ts";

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

const RECEIPT: RecordKind<LaunchReceipt> = { noun: "launch receipt", schema: ReceiptSchema, madeInOnePlace: true };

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

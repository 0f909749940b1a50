import { randomUUID } from "node:crypto";
import * as v from "valibot";
import { digest, now } from "../../base/names.ts";
import type { RecordKind, Store } from "../../store/store.ts";
import type { LinearRoute, PilotAuthorization } from "./config.ts";

const FOLDER = ".atdd-flow/linear-mirror";

const MappingSchema = v.looseObject({
  schema: v.literal("atdd-flow/linear-mirror-mapping/v1"),
  immutable: v.literal(true),
  canonical_id: v.string(),
  idempotency_key: v.string(),
  linear_id: v.string(),
  created_at: v.string(),
});

const MAPPING: RecordKind<v.InferOutput<typeof MappingSchema>> = {
  noun: "Linear mapping",
  schema: MappingSchema,
  madeInOnePlace: true,
};

const RECEIPT: RecordKind<object> = {
  noun: "Linear receipt",
  schema: v.looseObject({}),
  madeInOnePlace: true,
};

export type Operation = "create" | "update" | "comment";

/** Ids and fixed words only: no field can hold a title, a body or anything that Linear said. */
export interface MirrorReceipt {
  mode: "dry-run" | "live";
  operation: Operation;
  outcome: "planned" | "refused" | "authorized" | "projected" | "drift" | "failed";
  canonical_id: string;
  route: LinearRoute;
  state_id?: string;
  linear_id?: string;
  authorization?: PilotAuthorization;
  /** The code of the refusal. */
  reason?: string;
}

function mappingFile(canonicalId: string): string {
  return `${FOLDER}/mappings/${digest(canonicalId, 64)}.yaml`;
}

export function mappedId(desk: Store, canonicalId: string): string | undefined {
  return desk.find(MAPPING, mappingFile(canonicalId))?.linear_id;
}

/** The first mapping stays. */
export function saveMapping(desk: Store, canonicalId: string, linearId: string): void {
  desk.create(MAPPING, mappingFile(canonicalId), {
    schema: "atdd-flow/linear-mirror-mapping/v1",
    immutable: true,
    canonical_id: canonicalId,
    idempotency_key: canonicalId,
    linear_id: linearId,
    created_at: now(),
  });
}

let receiptsWritten = 0;

/** Gives the receipt's path. A plan's is named for what it says, so repeating a dry run changes nothing. */
export function saveReceipt(desk: Store, receipt: MirrorReceipt): string {
  const at = now();
  const counter = String(++receiptsWritten).padStart(6, "0");
  const name =
    receipt.outcome === "planned"
      ? `planned-${digest(JSON.stringify(receipt), 32)}`
      : `${at.replace(/\D/g, "")}-${counter}-${randomUUID()}`;
  const file = `${FOLDER}/evidence/${name}.yaml`;

  desk.create(RECEIPT, file, {
    schema: "atdd-flow/linear-mirror-evidence/v1",
    immutable: true,
    at,
    ...receipt,
    idempotency_key: receipt.canonical_id,
  });
  return desk.path(file);
}

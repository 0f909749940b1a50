import * as v from "valibot";
import { now } from "../../base/names.ts";
import { oneOf } from "../../base/schema.ts";
import type { Listing } from "../../store/listing.ts";
import type { RecordKind, Store } from "../../store/store.ts";
import { seatFolder } from "./seat.ts";

export const CHECKPOINT_STATUSES = ["active", "standby", "blocked", "complete", "unverified"] as const;

const CheckpointSchema = v.looseObject({
  schema: v.optional(v.literal("atdd-workflow/checkpoint/v1")),
  seat: v.string(),
  status: v.optional(oneOf(CHECKPOINT_STATUSES), "active"),
  updated_at: v.string(),
  summary: v.string(),
  next_action: v.string(),
  references: v.optional(v.array(v.string())),
});

/** Where a seat's work stands, for whoever sits in it next. */
export type Checkpoint = v.InferOutput<typeof CheckpointSchema>;

const CHECKPOINT: RecordKind<Checkpoint> = { noun: "checkpoint", schema: CheckpointSchema };

function checkpointFile(address: string): string {
  return `${seatFolder(address)}/checkpoint.yaml`;
}

export function findCheckpoint(desk: Store, address: string): Checkpoint | undefined {
  return desk.find(CHECKPOINT, checkpointFile(address));
}

export function listCheckpoints(desk: Store, addresses: string[]): Listing<Checkpoint> {
  return desk.list(CHECKPOINT, "checkpoints", addresses.map(checkpointFile), (checkpoint) => checkpoint);
}

/** Replaces the last checkpoint. */
export function writeCheckpoint(
  desk: Store,
  address: string,
  state: Pick<Checkpoint, "status" | "summary" | "next_action" | "references">,
): Checkpoint {
  return desk.update(
    CHECKPOINT,
    checkpointFile(address),
    (last): Checkpoint => ({
      ...last,
      schema: "atdd-workflow/checkpoint/v1",
      seat: address,
      status: state.status,
      updated_at: now(),
      summary: state.summary,
      next_action: state.next_action,
      references: state.references,
    }),
  );
}

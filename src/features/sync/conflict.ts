import * as v from "valibot";
import type { Fields } from "../../base/collections.ts";
import { digest, now, requireName } from "../../base/names.ts";
import type { Refusal } from "../../base/refusal.ts";
import { noSuch } from "../../desk/missing.ts";
import { cyclesAmong } from "../../desk/tasks/dependencies.ts";
import { listTasks, taskStem } from "../../desk/tasks/task.ts";
import type { Listing } from "../../store/listing.ts";
import type { RecordKind, Store } from "../../store/store.ts";

const FOLDER = "conflicts";
const SEAT_FIELDS = ["assignee", "coordinator", "address", "seat", "from"];
const ADDRESS = /^[^\s./\\@][^\s/\\@]*@[^\s./\\@][^\s/\\@]*$/;

const ConflictSchema = v.looseObject({
  schema: v.literal("deskmoot/conflict/v1"),
  id: v.string(),
  file: v.string(),
  reason: v.string(),
  /** Those who are told. */
  seats: v.array(v.string()),
  /** The whole text of each version that lost something. Empty if what lost was a deletion. */
  lost: v.array(v.string()),
  dismissed_at: v.optional(v.string()),
});

/** It names no time and no machine, so every machine that meets the conflict writes the same file. */
export type Conflict = v.InferOutput<typeof ConflictSchema>;
type ConflictRow = Pick<Conflict, "id" | "file" | "reason" | "seats" | "dismissed_at">;

const CONFLICT: RecordKind<Conflict> = { noun: "conflict", schema: ConflictSchema };

/** `records` name the seats that it concerns. `cause` tells apart conflicts that lost no text. */
export function conflictOver(
  file: string,
  reason: string,
  { lost, records = [], cause }: { lost: string[]; records?: Fields[]; cause?: string },
): Conflict {
  const named = records.flatMap((record) => SEAT_FIELDS.map((field) => record[field]));
  const seats = named.filter((name): name is string => typeof name === "string" && ADDRESS.test(name));
  const id = `C-${digest(JSON.stringify([file, reason, lost, cause]), 12)}`;
  return { schema: "deskmoot/conflict/v1", id, file, reason, seats: [...new Set(seats)].sort(), lost };
}

/** Dependencies that each machine could add without harm may close a cycle together. Gives those not yet on file. */
export function cycleConflicts(desk: Store): Conflict[] {
  const conflicts = cyclesAmong(listTasks(desk).rows).map(({ task, shown }) => {
    const reason = `After a merge, these tasks wait for each other: ${shown}. Amend one of them.`;
    return conflictOver(`${taskStem(task.project, task.id)}.yaml`, reason, { lost: [], records: [task] });
  });
  return conflicts.filter(({ id }) => !desk.find(CONFLICT, conflictFile(id)));
}

function conflictFile(id: string): string {
  return `${FOLDER}/${requireName("conflict", id)}.yaml`;
}

export function createConflict(desk: Store, conflict: Conflict): boolean {
  return desk.create(CONFLICT, conflictFile(conflict.id), conflict);
}

export function readConflict(desk: Store, id: string): Conflict {
  const conflict = desk.find(CONFLICT, conflictFile(id));
  if (!conflict) throw noSuchConflict(desk, id);
  return conflict;
}

/** The record stays, and with it the losing version. */
export function dismissConflict(desk: Store, id: string): Conflict {
  return desk.update(CONFLICT, conflictFile(id), (conflict) => {
    if (!conflict) throw noSuchConflict(desk, id);
    return conflict.dismissed_at ? conflict : { ...conflict, dismissed_at: now() };
  });
}

export function listConflicts(desk: Store): Listing<ConflictRow> {
  const files = desk.ids(FOLDER).map(conflictFile);
  if (files.length === 0) return { rows: [], faults: [] };

  return desk.list(CONFLICT, FOLDER, files, ({ id, file, reason, seats, dismissed_at }) => ({
    id,
    file,
    reason,
    seats,
    dismissed_at,
  }));
}

function noSuchConflict(desk: Store, id: string): Refusal {
  return noSuch("conflict", id, desk.ids(FOLDER), "deskmoot conflict list");
}

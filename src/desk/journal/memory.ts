import * as v from "valibot";
import { now, requireName } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import type { Listing } from "../../store/listing.ts";
import type { RecordKind, Store } from "../../store/store.ts";
import { isFitForPrompts, visibleLine } from "./memory-filter.ts";
import { listNotes, type MemoryScope, type Note } from "./note.ts";

const FORGOTTEN = "memory/forgotten";

const MOST_MEMORIES = 5;
const LONGEST_LINE = 800;
const CUT_MARK = " [the rest is left out]";

/** A remembered note. It has the note's id. */
export type Memory = Pick<Note, "id" | "workflow" | "author" | "body" | "created_at"> &
  Pick<MemoryScope, "agent" | "project">;

const TombstoneSchema = v.looseObject({
  schema: v.literal("deskmoot/forgotten/v1"),
  note: v.string(),
  forgotten_at: v.string(),
});

const TOMBSTONE: RecordKind<v.InferOutput<typeof TombstoneSchema>> = {
  noun: "forgotten memory",
  schema: TombstoneSchema,
};

/** Oldest first, without those that were forgotten. */
export function listMemories(desk: Store): Listing<Memory> {
  const { rows, faults } = everRemembered(desk);
  if (rows.length === 0) return { rows, faults };

  // The name alone counts, so that a damaged tombstone brings nothing back.
  const tombstones = new Set(desk.ids(FORGOTTEN));
  return { rows: rows.filter(({ id }) => !tombstones.has(id)), faults };
}

/** The ids of the notes that were forgotten. */
export function listForgotten(desk: Store): Listing<string> {
  const files = desk.ids(FORGOTTEN).map((id) => `${FORGOTTEN}/${id}.yaml`);
  return desk.list(TOMBSTONE, "forgotten", files, ({ note }) => note);
}

/** The notes stay in their journals. Forgetting twice is harmless, and one unknown id refuses them all. */
export function forgetMemories(desk: Store, ids: string[]): Memory[] {
  const known = new Map(everRemembered(desk).rows.map((memory) => [memory.id, memory]));
  const memories = [...new Set(ids)].map((id) => known.get(id) ?? refuseUnknownMemory(id));

  for (const { id } of memories) {
    const file = `${FORGOTTEN}/${requireName("memory id", id)}.yaml`;
    desk.create(TOMBSTONE, file, { schema: "deskmoot/forgotten/v1", note: id, forgotten_at: now() });
  }
  return memories;
}

/** A memory that names no project is for every repository. */
export function holdsIn(memory: Memory, project: string | undefined): boolean {
  return memory.project === undefined || memory.project === project;
}

/** A memory that names no agent is shared. */
export function isOpenTo(memory: Memory, agent: string): boolean {
  return memory.agent === undefined || memory.agent === agent;
}

function everRemembered(desk: Store): Listing<Memory> {
  const { rows, faults } = listNotes(desk);
  const memories = rows.flatMap(({ id, workflow, author, body, created_at, remember }) =>
    remember
      ? [{ id, workflow, author, body, created_at, agent: remember.agent, project: remember.project }]
      : [],
  );
  return { rows: memories, faults };
}

function refuseUnknownMemory(id: string): never {
  throw new Refusal("not-found", `There is no memory ${id}.`, { hint: "deskmoot memory list" });
}

interface Reader {
  agent: string;
  project: string | undefined;
}

/** One bounded line for each memory that bears on `subject`, which is asked for only if there are any. */
export async function recall(desk: Store, reader: Reader, subject: () => string): Promise<string[]> {
  const open = listMemories(desk).rows.filter(
    (memory) => holdsIn(memory, reader.project) && isOpenTo(memory, reader.agent),
  );
  if (open.length === 0) return [];

  const { rankMemories } = await import("./memory-ranking.ts");
  const lines = new Set<string>();
  for (const { body } of rankMemories(open, subject())) {
    if (isFitForPrompts(body)) lines.add(bounded(visibleLine(body)));
    if (lines.size === MOST_MEMORIES) break;
  }
  return [...lines];
}

function bounded(line: string): string {
  const letters = [...line];
  return letters.length <= LONGEST_LINE ? line : letters.slice(0, LONGEST_LINE).join("") + CUT_MARK;
}

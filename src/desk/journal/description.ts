import * as v from "valibot";
import { randomHex } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import type { Listing } from "../../store/listing.ts";
import type { RecordKind, Store } from "../../store/store.ts";
import { entryFile, entryTime, listJournal, requireWithin, TimeSchema } from "./entries.ts";
import { CLOSING_TAG, DAEMON, type Note } from "./note.ts";

const LONGEST_DESCRIPTION_BYTES = 300;

const DescriptionSchema = v.looseObject({
  schema: v.literal("deskmoot/description/v1"),
  id: v.string(),
  workflow: v.string(),
  text: v.string(),
  created_at: TimeSchema,
});

export type Description = v.InferOutput<typeof DescriptionSchema>;

const DESCRIPTION: RecordKind<Description> = { noun: "description", schema: DescriptionSchema };

/** Each description is a new file and the newest counts, so two machines never conflict over one. */
export function addDescription(desk: Store, workflow: string, text: string): Description {
  if (text.trim() === "") {
    throw new Refusal("empty-description", "The description is empty.", {
      hint: "Say what the work is for.",
    });
  }
  requireWithin("description", text, LONGEST_DESCRIPTION_BYTES);

  const id = `D-${randomHex(12)}`;
  const description: Description = {
    schema: "deskmoot/description/v1",
    id,
    workflow,
    text,
    created_at: entryTime(),
  };
  return desk.create(DESCRIPTION, entryFile(workflow, id), description)
    ? description
    : addDescription(desk, workflow, text);
}

/** Oldest first; of every label unless one is given. */
export function listDescriptions(desk: Store, label?: string): Listing<Description> {
  return listJournal(desk, DESCRIPTION, "D", label);
}

/** For a workflow that nobody described. Notes never change, so it holds still once there is one. */
export function seededDescription(label: string, notes: Pick<Note, "author" | "body">[]): string {
  const first = notes.find(({ author, body }) => author !== DAEMON && !body.startsWith(CLOSING_TAG));
  const sentence = first?.body.trim().split(/(?<=[.!?])\s|(?<=[。！？])|[\r\n]/, 1)[0];
  return sentence ? shortened(sentence) : label.slice(label.indexOf("/") + 1);
}

function shortened(text: string): string {
  if (Buffer.byteLength(text) <= LONGEST_DESCRIPTION_BYTES) return text;

  const room = new Uint8Array(LONGEST_DESCRIPTION_BYTES - Buffer.byteLength("…"));
  return `${text.slice(0, new TextEncoder().encodeInto(text, room).read)}…`;
}

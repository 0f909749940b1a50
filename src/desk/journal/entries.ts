import * as v from "valibot";
import { compareAge } from "../../base/collections.ts";
import { now, slug } from "../../base/names.ts";
import { Refusal, UsageError } from "../../base/refusal.ts";
import type { Listing } from "../../store/listing.ts";
import { block } from "../../store/lock.ts";
import type { RecordKind, Store } from "../../store/store.ts";

/** A folder, so that it cannot be taken for one of the definitions in workflows/<name>.yaml. */
export const JOURNAL = "workflows/journal";

const LONGEST_LABEL = 64;
const LABEL = /^[a-z0-9]+(-[a-z0-9]+)*(\/[a-z0-9]+(-[a-z0-9]+)*)?$/;

export const TimeSchema = v.pipe(
  v.string(),
  v.check((text) => !Number.isNaN(Date.parse(text)), "must be a time such as 2026-10-10T12:20:49Z"),
);

interface Entry {
  id: string;
  created_at: string;
}

let lastTime: string | undefined;

/** Only their times order the entries, so a second one within a millisecond waits for the next. */
export function entryTime(): string {
  if (now() === lastTime) block(1);
  lastTime = now();
  return lastTime;
}

export function entryFile(label: string, id: string): string {
  return `${JOURNAL}/${folderOf(label)}/${id}.yaml`;
}

/** The entries whose ids start with `prefix`, oldest first; of every label unless one is given. */
export function listJournal<T extends Entry>(
  desk: Store,
  kind: RecordKind<T>,
  prefix: string,
  label?: string,
): Listing<T> {
  const folders = label === undefined ? desk.names(JOURNAL) : [folderOf(label)];
  const files = folders.flatMap((folder) =>
    desk
      .names(`${JOURNAL}/${folder}`)
      .filter((name) => name.startsWith(`${prefix}-`) && name.endsWith(".yaml"))
      .map((name) => `${JOURNAL}/${folder}/${name}`),
  );

  const index = label === undefined ? `${kind.noun}s` : `${kind.noun}s/${folderOf(label)}`;
  const listing = desk.list(kind, index, files, (entry) => entry);
  listing.rows.sort(compareAge);
  return listing;
}

export function requireWithin(noun: string, text: string | undefined, limit: number): void {
  const bytes = Buffer.byteLength(text ?? "");
  if (bytes <= limit) return;

  throw new Refusal("too-large", `The ${noun} has ${bytes} bytes, and the limit is ${limit}.`, {
    hint: "Shorten it. Nothing was saved.",
  });
}

function folderOf(label: string): string {
  return requireLabel(label).replace("/", "+");
}

function isLabel(text: string): boolean {
  return text.length <= LONGEST_LABEL && LABEL.test(text);
}

/** `Nightly build` is the label `nightly-build`. Letters that a label would lose could make two names one. */
export function labelFromName(name: string): string | undefined {
  if (isLabel(name.toLowerCase())) return name.toLowerCase();

  const label = slug(name, "");
  return isLabel(label) && !/[^\P{L}\p{Script=Latin}]/u.test(name) ? label : undefined;
}

export function requireLabel(label: string): string {
  if (isLabel(label)) return label;
  throw new UsageError(`${JSON.stringify(label.slice(0, LONGEST_LABEL + 1))} cannot be a workflow's label.`, {
    hint: `Use up to ${LONGEST_LABEL} lower-case letters, digits and single hyphens, with at most one slash: team/release-42.`,
  });
}

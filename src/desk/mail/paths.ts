import { digest, now, randomHex, requireName, slug } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import type { Store } from "../../store/store.ts";

/** Leaves room in a file name for the stamp, the suffix and the endings. */
const LONGEST_SLUG = 160;

const NOUNS = { T: "thread", M: "message" } as const;

/** Where a message is stored. */
export interface MessagePlace {
  thread: string;
  message: string;
}

export function threadFile(thread: string): string {
  return `threads/${requireMailId("T", thread)}/thread.yaml`;
}

export function messageFile({ thread, message }: MessagePlace): string {
  return `threads/${requireMailId("T", thread)}/${requireMailId("M", message)}.yaml`;
}

export function threadIds(desk: Store): string[] {
  return desk.names("threads").filter((name) => isMailId("T", name));
}

export function placesIn(desk: Store, thread: string): MessagePlace[] {
  return desk
    .ids(`threads/${requireMailId("T", thread)}`)
    .flatMap((message) => (isMailId("M", message) ? { thread, message } : []));
}

export function allPlaces(desk: Store): MessagePlace[] {
  return threadIds(desk).flatMap((thread) => placesIn(desk, thread));
}
type Prefix = keyof typeof NOUNS;

/** With `cause` the suffix derives from it, so the same `at` and `cause` give the same id again. */
export function mailId(prefix: Prefix, label: string, origin: { at?: string; cause?: string } = {}): string {
  const stamp = new Date(origin.at ?? now()).toISOString().replace(/[-:]|\.\d+/g, "");
  const suffix = origin.cause === undefined ? randomHex(8) : digest(origin.cause, 8);
  return `${prefix}-${stamp}-${slug(label, NOUNS[prefix], LONGEST_SLUG)}_${suffix}`;
}

/** True of old ids too, which hold neither a stamp nor a slug. */
export function isMailId(prefix: Prefix, id: string): boolean {
  return id.startsWith(prefix) && /^.-[A-Za-z0-9_-]+$/.test(id);
}

export function requireMailId(prefix: Prefix, id: string): string {
  if (isMailId(prefix, requireName(NOUNS[prefix], id))) return id;

  throw new Refusal("bad-name", `${JSON.stringify(id)} is not the id of a ${NOUNS[prefix]}.`, {
    hint: `Give the whole id, such as ${prefix}-20261010T122049Z-cart-totals_7e5e12ab. To find it: ${prefix === "T" ? "deskmoot thread list" : "deskmoot inbox"}`,
  });
}

import { isUtf8 } from "node:buffer";
import type { Fields } from "../../base/collections.ts";
import { digest } from "../../base/names.ts";
import { quoteBareTemplates } from "../../desk/projects/project.ts";
import { ReviewsSchema } from "../../desk/tasks/reviews.ts";
import { StoredTaskSchema } from "../../desk/tasks/schema.ts";
import { unlessBroken } from "../../store/read.ts";
import { decode, loadFields } from "../../store/yaml/decode.ts";
import { encode } from "../../store/yaml/document.ts";
import { rewrite } from "../../store/yaml/rewrite.ts";
import { type Conflict, conflictOver } from "./conflict.ts";
import { mergeLines } from "./merge-lines.ts";
import { mergeReviews, mergeTask, progressOf } from "./merge-task.ts";
import { type MergedFields, mergeFields, type Sides } from "./merge-values.ts";

interface Merged {
  /** Undefined if the file is to be deleted. */
  text: string | undefined;
  /** Give it to `recordConflict` before `text` is written, so that a kill in between loses nothing. */
  conflict?: Conflict;
}

interface Version {
  text: string;
  fields: Fields;
}

/**
 * Merges two versions of one file of the Desk; undefined stands for no such file. The result is the same
 * whichever side is `ours`, and whatever it leaves out is in the conflict.
 */
export function mergeRecord(file: string, base?: string, ours?: string, theirs?: string): Merged {
  if (ours === theirs || theirs === base) return changedOnce(file, base, ours);
  if (ours === base) return changedOnce(file, base, theirs);
  if (ours === undefined || theirs === undefined) return editedAndDeleted(file, base, ours ?? theirs);

  const [first, second] = ours < theirs ? [ours, theirs] : [theirs, ours];
  return isYaml(file) ? mergeYaml(file, { base, first, second }) : mergeProse(file, { base, first, second });
}

export function isYaml(file: string): boolean {
  return /\.ya?ml$/i.test(file);
}

function holdsMarkers(file: string, text: string | undefined): text is string {
  return isYaml(file) && text !== undefined && /^\uFEFF?(?:<{7}|>{7})\s/m.test(text);
}

function changedOnce(file: string, base: string | undefined, text: string | undefined): Merged {
  if (!holdsMarkers(file, text)) return { text };
  const conflict = conflictOver(file, "One version held Git conflict markers.", { lost: [text] });
  return { text: holdsMarkers(file, base) ? undefined : base, conflict };
}

function editedAndDeleted(file: string, base: string | undefined, text: string | undefined): Merged {
  if (holdsMarkers(file, text)) return changedOnce(file, undefined, text);

  const reason = "One machine deleted the file while another changed it. The changed file stays.";
  const records = [base, text]
    .map((each) => readVersion(file, each)?.fields)
    .filter((fields) => fields !== undefined);
  return { text, conflict: conflictOver(file, reason, { lost: [], cause: base, records }) };
}

function mergeProse(file: string, sides: Sides<string>): Merged {
  const isBinary = [sides.first, sides.second].some((text) => text.includes("\0"));
  const { text, clashed } = isBinary ? { text: sides.first, clashed: true } : mergeLines(sides);
  if (!clashed) return { text };
  return {
    text,
    conflict: conflictOver(file, "Two machines changed the same lines.", { lost: [sides.second] }),
  };
}

function mergeYaml(file: string, texts: Sides<string>): Merged {
  const [base, one, other] = [texts.base, texts.first, texts.second].map((text) => readVersion(file, text));
  if (!one || !other) return withBrokenSide(file, texts, { base, sound: one ?? other });

  const policy = mergePolicyFor(file);
  const [first, second] = policy.rank(other.fields) > policy.rank(one.fields) ? [other, one] : [one, other];
  const { value, objections } = policy.merge({
    base: base?.fields,
    first: first.fields,
    second: second.fields,
  });
  const text = textOf(file, value, { base: base?.text, first: first.text, second: second.text });
  if (objections.length === 0) return { text };

  const losers = (["first", "second"] as const).filter((side) =>
    objections.some(({ loser }) => loser === side),
  );
  const lost = losers.map((side) => texts[{ first, second }[side] === one ? "first" : "second"]);
  const reason = objections.map((objection) => objection.reason).join(" ");
  return { text, conflict: conflictOver(file, reason, { lost, records: [first.fields, second.fields] }) };
}

function withBrokenSide(
  file: string,
  texts: Sides<string>,
  { base, sound }: Record<"base" | "sound", Version | undefined>,
): Merged {
  const both = [texts.first, texts.second];
  // Not every YAML file is a record: a list, say, can still be merged by its lines.
  if (!sound && !base && !both.some((text) => holdsMarkers(file, text))) return mergeProse(file, texts);

  const kept = sound ?? base;
  const lost = both.filter((text) => !readVersion(file, text));
  const reason = `${sound ? "One version" : "Each version"} was not a readable record.`;
  return { text: kept?.text, conflict: conflictOver(file, reason, { lost, records: kept && [kept.fields] }) };
}

function readVersion(file: string, source: string | undefined): Version | undefined {
  if (source === undefined || !isYaml(file)) return undefined;

  const { mend, verify } = mergePolicyFor(file);
  const text = mend?.(source) ?? source;
  return unlessBroken(() => {
    verify?.(file, text);
    return { text, fields: loadFields(file, text) };
  });
}

/** The merged lines carry both sides' comments and spelling. The merged fields then have the last word. */
function textOf(file: string, wanted: Fields, sides: Sides<string>): string {
  const isComment = (line: string): boolean => line.trimStart().startsWith("#");

  for (const draft of [mergeLines(sides, isComment).text, sides.first, sides.second]) {
    const text = unlessBroken(() => rewrite(file, draft, loadFields(file, draft), wanted));
    if (text !== undefined) return text;
  }
  return encode(wanted);
}

/** Undefined stands for no such file. */
type Bytes = Buffer | undefined;

export function isSameVersion(one: Bytes, other: Bytes): boolean {
  return one && other ? one.equals(other) : one === other;
}

/** `mergeRecord` for any file. One that is not text is taken whole from one side, the same on every machine. */
export function mergeVersions(
  file: string,
  base: Bytes,
  ours: Bytes,
  theirs: Bytes,
): { bytes: Bytes; conflict?: Conflict } {
  if ([base, ours, theirs].every((version) => !version || isUtf8(version))) {
    const { text, conflict } = mergeRecord(file, base?.toString(), ours?.toString(), theirs?.toString());
    return { bytes: text === undefined ? undefined : Buffer.from(text), conflict };
  }

  if (isSameVersion(ours, base)) return { bytes: theirs };
  if (isSameVersion(theirs, base) || isSameVersion(theirs, ours)) return { bytes: ours };

  const [kept, lost] = [ours, theirs].filter((version) => version !== undefined).sort(Buffer.compare);
  const encoded = lost?.toString("base64");
  const reason = "Two machines changed a file that is not text. The version that lost is kept in base64.";
  const cause = digest(kept?.toString("base64") ?? "", 12);
  return { bytes: kept, conflict: conflictOver(file, reason, { lost: encoded ? [encoded] : [], cause }) };
}

interface MergePolicy {
  /** The version of higher rank wins a clash. Between equals, their text decides. */
  rank(record: Fields): number;
  merge(sides: Sides<Fields>): MergedFields;
  mend?(text: string): string;
  /** Throws if the text is no such record. */
  verify?(file: string, text: string): unknown;
}

const BY_FIELD: MergePolicy = { rank: () => 0, merge: mergeFields };

const POLICIES: [RegExp, Partial<MergePolicy>][] = [
  [
    /^work\/[^/]+\/tasks\/[^/]+\.reviews\.yaml$/,
    { merge: mergeReviews, verify: (file, text) => decode(ReviewsSchema, file, text) },
  ],
  [
    /^work\/[^/]+\/tasks\/[^/]+\.yaml$/,
    { rank: progressOf, merge: mergeTask, verify: (file, text) => decode(StoredTaskSchema, file, text) },
  ],
  [/^work\/[^/]+\/project\.yaml$/, { mend: quoteBareTemplates }],
  [/^work\/.+\/(?:checkpoint|handover)\.yaml$/, { rank: timeOf, merge: mergeUnlessClashing }],
  [/^threads\/[^/]+\/M-/, { merge: mergeUnlessClashing }],
  [/^jobs\//, { rank: completionOf, merge: mergeUnlessClashing }],
];

function mergePolicyFor(file: string): MergePolicy {
  return { ...BY_FIELD, ...POLICIES.find(([pattern]) => pattern.test(file))?.[1] };
}

/** For a record that is one account of one thing, which a blend of two would falsify. */
function mergeUnlessClashing(sides: Sides<Fields>): MergedFields {
  const { value, objections } = mergeFields(sides);
  return { value: objections.length > 0 ? sides.first : value, objections };
}

function timeOf(record: Fields): number {
  return Date.parse(String(record.updated_at ?? record.recorded_at)) || 0;
}

/** A job that is done must never run again, and a run that has ended stays ended. */
function completionOf(record: Fields): number {
  return Number(record.state === "done" || record.end !== undefined);
}

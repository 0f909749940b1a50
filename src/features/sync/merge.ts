import type { Fields } from "../../store/fields.ts";
import { unlessBroken } from "../../store/read.ts";
import { loadFields } from "../../store/yaml/decode.ts";
import { encode } from "../../store/yaml/encode.ts";
import { rewrite } from "../../store/yaml/rewrite.ts";
import { type Conflict, conflictOver } from "./conflict.ts";
import { mergePolicyFor } from "./merge-kinds.ts";
import { mergeLines } from "./merge-lines.ts";
import type { Sides } from "./merge-values.ts";

export interface Merged {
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

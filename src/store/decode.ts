import { FAILSAFE_SCHEMA, loadAll, Type, YAMLException } from "js-yaml";
import * as v from "valibot";
import { asMeant } from "./as-meant.ts";
import { MERGE_KEY, RECORD_YAML } from "./encode.ts";
import { describeObjection, mainObjection, type Objection, objections, type Path } from "./issues.ts";
import { respellingOf, type StrayKey, slipFor, strayKeys, withKeysRespelled } from "./keys.ts";
import { Lines } from "./lines.ts";
import { BrokenRecord, RECORD_LIMIT_BYTES } from "./read.ts";
import { misreadings, syntaxFault, type YamlFault } from "./yaml-faults.ts";

const MOST_ALIASED_VALUES = 100_000;
/** The parser that knows lines takes a hundred times a text's size in memory. */
const LONGEST_LOCATED = 1024 * 1024;

export interface Reading {
  /** A person's settings, where a slip would silently switch something off. */
  holdsSettings?: boolean;
}

export type Fields = Record<string | number, unknown>;

export function isMapping(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce((value, step) => (value as Fields | undefined)?.[step], root);
}

/** The file's fields with the types that YAML gives them, before any schema has a say. */
export function loadFields(path: string, text: string, { holdsSettings }: Reading = {}): Fields {
  // Looked for first, because in flow style a marker can pass for part of a value.
  const marker = /(?<=^\uFEFF?|\n)(?:<{7}|>{7})\s/.exec(text);
  if (marker) {
    throw new BrokenRecord(path, "The file holds Git conflict markers.", {
      line: text.slice(0, marker.index).split("\n").length,
      hint: "Keep one side of the conflict, and delete the markers.",
    });
  }

  const refusal = ({ message, line, advice }: YamlFault): BrokenRecord =>
    new BrokenRecord(path, message, { line, hint: advice });
  const faults: YamlFault[] = [];
  let documents: unknown[];
  try {
    const listener = misreadings(text, faults, { literal: holdsSettings });
    documents = loadAll(text, null, { schema: RECORD_YAML, listener }).filter((each) => each !== null);
  } catch (error) {
    throw error instanceof YAMLException ? refusal(syntaxFault(text, error)) : error;
  }
  if (faults[0]) throw refusal(faults[0]);

  const [fields, second] = documents;
  if (second !== undefined)
    throw new BrokenRecord(path, "The file holds several documents, parted by `---`.");
  if (!isMapping(fields))
    throw new BrokenRecord(path, "The file holds no `name: value` fields.", { line: 1 });
  if (text.includes("*") && isOverblown(fields, text.length + MOST_ALIASED_VALUES)) {
    throw new BrokenRecord(path, "The file's aliases hold themselves, or repeat too much to be spelled out.");
  }
  return fields;
}

function isOverblown(fields: unknown, mostValues: number): boolean {
  const values = [fields];
  let characters = 0;
  for (const value of values) {
    if (typeof value === "string") characters += value.length;
    if (values.length > mostValues || characters > RECORD_LIMIT_BYTES) return true;
    if (typeof value !== "object" || value === null) continue;

    for (const [key, part] of Object.entries(value)) {
      values.push(part);
      if (!Array.isArray(value)) characters += key.length;
    }
  }
  return false;
}

/** Reads the text as its writer meant it: the schema says where `007` is text and where `key:` is nothing. */
export function decode<T>(schema: v.GenericSchema<unknown, T>, path: string, text: string): T {
  return decodeSpelled(schema, path, text).record;
}

/** Also gives the text with its keys spelled as the record has them, which is the one to edit. */
export function decodeSpelled<T>(
  schema: v.GenericSchema<unknown, T>,
  path: string,
  text: string,
  reading: Reading = {},
): { record: T; text: string } {
  const fields = loadFields(path, text, reading);
  const strays = strayKeys(schema, fields);
  const respelled = text.length > LONGEST_LOCATED ? text : withKeysRespelled(text, strays);
  if (respelled !== text) return decodeSpelled(schema, path, respelled, reading);

  for (const stray of strays) requireNoSlip(path, text, stray, reading);
  return { record: conformed(schema, path, text, fields), text };
}

function requireNoSlip(path: string, text: string, stray: StrayKey, { holdsSettings }: Reading): void {
  const { parent, key, known } = stray;
  const meant = respellingOf(key, known) ?? (holdsSettings ? slipFor(stray) : undefined);
  if (meant === undefined) return;

  throw new BrokenRecord(path, `The field ${key} would be passed over. Did you mean ${meant}?`, {
    line: lineOf(text, [...parent, key]),
    hint: `Rename it to ${meant}. A field of your own needs a name less like it, such as x_${key}.`,
  });
}

function conformed<T>(schema: v.GenericSchema<unknown, T>, path: string, text: string, fields: Fields): T {
  let spellings: unknown;
  // The options of a union may want opposite things of one value.
  const tried = new Set<string>();

  function reread({ path: place, issue }: Objection): boolean {
    const parent = valueAt(fields, place.slice(0, -1)) as Fields | undefined;
    const key = place.at(-1);
    const attempt = JSON.stringify([place, issue.type]);
    if (key === undefined || !parent || tried.has(attempt)) return false;
    tried.add(attempt);

    const value = parent[key];
    if (value === null && isMapping(parent)) return delete parent[key];

    let meant = typeof value === "string" ? asMeant(value, issue) : undefined;
    if (issue.type === "string" && (typeof value === "number" || typeof value === "boolean")) {
      spellings ??= loadSpellings(text);
      meant = String(valueAt(spellings, place) ?? value);
    }
    if (meant !== undefined) parent[key] = meant;
    return meant !== undefined;
  }

  for (;;) {
    const result = v.safeParse(schema, fields);
    if (result.success) return result.output;
    if (objections(result.issues).filter(reread).length > 0) continue;

    const objection = mainObjection(result.issues);
    throw new BrokenRecord(path, describeObjection(objection), { line: lineOf(text, objection.path) });
  }
}

/** The same fields with every scalar as it was typed, even one with a tag such as `!!int`. */
function loadSpellings(text: string): unknown {
  const anyTag = new Type("tag:", { kind: "scalar", multi: true });
  const schema = FAILSAFE_SCHEMA.extend({ implicit: [MERGE_KEY], explicit: [anyTag] });
  return loadAll(text, null, { schema, json: true }).find(isMapping);
}

/** The line of a field or, if it is missing, of the nearest thing that should hold it. */
export function lineOf(text: string, path: Path): number | undefined {
  return text.length > LONGEST_LOCATED ? undefined : new Lines(text).of(path);
}

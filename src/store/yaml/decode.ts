import { FAILSAFE_SCHEMA, loadAll, Type } from "js-yaml";
import * as v from "valibot";
import type { Fields } from "../../base/collections.ts";
import { isMapping, valueAt } from "../../base/collections.ts";
import {
  describeObjection,
  mainObjection,
  objections,
  type Path,
  type SchemaObjection,
} from "../../base/schema.ts";
import { BrokenRecord } from "../read.ts";
import { loadDocument, MERGE_KEY, RECORD_YAML, type ReadOptions } from "./document.ts";
import { isTooLargeToLayOut, Lines } from "./lines.ts";
import { asMeant, type StrayKey, slipFor, strayKeys, withKeysRespelled } from "./spelling.ts";

/** The file's fields with the types that YAML gives them, before any schema has a say. */
export function loadFields(path: string, text: string, reading: ReadOptions = {}): Fields {
  // Looked for first, because in flow style a marker can pass for part of a value.
  const marker = /(?<=^\uFEFF?|\n)(?:<{7}|>{7})\s/.exec(text);
  if (marker) {
    throw new BrokenRecord(path, "The file holds Git conflict markers.", {
      line: text.slice(0, marker.index).split("\n").length,
      hint: "Keep one side of the conflict, and delete the markers.",
    });
  }

  const loaded = loadDocument(text, RECORD_YAML, reading);
  if ("faults" in loaded) {
    const [{ message, line, advice }] = loaded.faults;
    throw new BrokenRecord(path, message, { line, hint: advice });
  }
  if (isMapping(loaded.document)) return loaded.document;
  throw new BrokenRecord(path, "The file holds no `name: value` fields.", { line: 1 });
}

/** Reads the text as its writer meant it: the schema says where `007` is text and where `key:` is nothing. */
export function decode<T>(schema: v.GenericSchema<unknown, T>, path: string, text: string): T {
  return decodeSpelled(schema, path, text).record;
}

type RecordReading = ReadOptions & { implied?: Fields };

export interface Decoded<T> {
  record: T;
  /** With its keys spelled as the record has them, so the one to edit. */
  text: string;
  /** The fields as YAML gives them, if they needed no second reading. It saves an edit from loading them. */
  stored?: Fields;
}

export function decodeSpelled<T>(
  schema: v.GenericSchema<unknown, T>,
  path: string,
  saved: string,
  reading: RecordReading = {},
): Decoded<T> {
  const { result, text, stored } = parseAsMeant(schema, path, saved, reading);
  if (result.success) return { record: result.output, text, stored };

  const objection = mainObjection(result.issues);
  throw new BrokenRecord(path, describeObjection(objection), { line: lineOf(text, objection.path) });
}

/** Leaves it to the caller to tell of what the schema still objects to. */
export function parseAsMeant<T>(
  schema: v.GenericSchema<unknown, T>,
  path: string,
  text: string,
  reading: RecordReading = {},
): { result: v.SafeParseResult<typeof schema> } & Omit<Decoded<T>, "record"> {
  const stored = loadFields(path, text, reading);
  const strays = strayKeys(schema, stored);
  const respelled = withKeysRespelled(text, strays);
  if (respelled !== text) return parseAsMeant(schema, path, respelled, reading);

  for (const stray of strays) requireNoSlip(path, text, stray, reading);
  const fields = { ...stored };
  for (const [key, value] of Object.entries(reading.implied ?? {})) fields[key] ??= value;

  // Each objection takes a kilobyte, so a huge file gets only its first.
  const strict = v.safeParse(schema, fields, { abortEarly: true });
  if (strict.success) return { result: strict, text, stored };
  return { result: isTooLargeToLayOut(text) ? strict : conformed(schema, text, fields), text };
}

function requireNoSlip(path: string, text: string, stray: StrayKey, { holdsSettings }: ReadOptions): void {
  const { parent, key, respelling } = stray;
  const meant = respelling ?? (holdsSettings ? slipFor(stray) : undefined);
  if (meant === undefined) return;

  throw new BrokenRecord(path, `The field ${key} would be passed over. Did you mean ${meant}?`, {
    line: lineOf(text, [...parent, key]),
    hint: `Rename it to ${meant}. A field of your own needs a name less like it, such as x_${key}.`,
  });
}

function conformed<T>(
  schema: v.GenericSchema<unknown, T>,
  text: string,
  fields: Fields,
): v.SafeParseResult<typeof schema> {
  let spellings: unknown;
  // The options of a union may want opposite things of one value.
  const tried = new Set<string>();

  function reread({ path: place, issue }: SchemaObjection): boolean {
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
    if (result.success || objections(result.issues).filter(reread).length === 0) return result;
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
  return new Lines(text).of(path);
}

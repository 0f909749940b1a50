import { CORE_SCHEMA, FAILSAFE_SCHEMA, load, Type, YAMLException } from "js-yaml";
import * as v from "valibot";
import { describeObjection, mainObjection, type Objection, objections, type Path } from "./issues.ts";
import { BrokenRecord } from "./read.ts";
import { yamlPackage } from "./yaml-package.ts";

const MOST_ALIASED_VALUES = 100_000;

export type Fields = Record<string | number, unknown>;

export function isMapping(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce((value, step) => (value as Fields | undefined)?.[step], root);
}

/** The file's fields with the types that YAML gives them, before any schema has a say. */
export function loadFields(path: string, text: string): Fields {
  // Looked for first, because in flow style a marker can pass for part of a value.
  const marker = /(?<=^\uFEFF?|\n)(?:<{7}|>{7})\s/.exec(text);
  if (marker) {
    throw new BrokenRecord(path, "The file holds Git conflict markers.", {
      line: text.slice(0, marker.index).split("\n").length,
      hint: "Keep one side of the conflict, and delete the markers.",
    });
  }

  try {
    const fields = load(text, { schema: CORE_SCHEMA });
    if (text.includes("*") && isOverblown(fields, text.length + MOST_ALIASED_VALUES)) {
      throw new BrokenRecord(
        path,
        "The file's aliases hold themselves, or repeat too much to be spelled out.",
      );
    }
    if (isMapping(fields)) return fields;
    throw new BrokenRecord(path, "The file holds no `name: value` fields.", { line: 1 });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const line = error.mark ? error.mark.line + 1 : undefined;
    throw new BrokenRecord(path, `This is not valid YAML: ${error.reason}.`, { line });
  }
}

function isOverblown(fields: unknown, mostValues: number): boolean {
  const values = [fields];
  for (const value of values) {
    if (values.length > mostValues) return true;
    if (typeof value === "object" && value !== null)
      for (const part of Object.values(value)) values.push(part);
  }
  return false;
}

/** Reads the text as its writer meant it: the schema says where `007` is text and where `key:` is nothing. */
export function decode<T>(schema: v.GenericSchema<unknown, T>, path: string, text: string): T {
  const fields = loadFields(path, text);
  let spellings: unknown;

  function reread({ path: place, issue }: Objection): boolean {
    const parent = valueAt(fields, place.slice(0, -1)) as Fields | undefined;
    const key = place.at(-1);
    if (key === undefined || !parent) return false;

    const value = parent[key];
    if (value === null && isMapping(parent)) return delete parent[key];
    if (issue.type !== "string" || (typeof value !== "number" && typeof value !== "boolean")) return false;

    spellings ??= loadSpellings(text);
    parent[key] = String(valueAt(spellings, place) ?? value);
    return true;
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
  return load(text, { schema: FAILSAFE_SCHEMA.extend([anyTag]), json: true });
}

/** The line of a field or, if it is missing, of the nearest thing that should hold it. */
export function lineOf(text: string, path: Path): number {
  const { isNode, LineCounter, parseDocument } = yamlPackage();
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, schema: "failsafe" });

  for (let depth = path.length; depth > 0; depth--) {
    const node = document.getIn(path.slice(0, depth), true);
    if (isNode(node) && node.range) return lineCounter.linePos(node.range[0]).line;
  }
  return 1;
}

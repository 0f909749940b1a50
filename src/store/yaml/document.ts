import { loadAll, type Schema, YAMLException } from "js-yaml";
import { RECORD_LIMIT_BYTES } from "../read.ts";
import { misreadings, syntaxFault, type YamlFault } from "./faults.ts";
import { countingValues, TooManyValues } from "./values.ts";

export const MOST_VALUES = 3_000_000;
const MOST_ALIASED_VALUES = 100_000;

export interface Reading {
  /** A person's settings, where a slip would silently switch something off. */
  holdsSettings?: boolean;
}

/** The one document of a YAML text, if it can be read as it was meant and is safe to spell out. */
export function loadDocument(
  text: string,
  schema: Schema,
  { holdsSettings }: Reading = {},
): { document: unknown } | { faults: [YamlFault, ...YamlFault[]] } {
  const faults: YamlFault[] = [];
  const listener = countingValues(MOST_VALUES, misreadings(text, faults, { literal: holdsSettings }));
  let documents: unknown[] = [];
  try {
    documents = loadAll(text, null, { schema, listener }).filter((each) => each !== null);
  } catch (error) {
    if (error instanceof TooManyValues) return { faults: [{ line: 1, message: error.message }] };
    if (!(error instanceof YAMLException)) throw error;
    return { faults: [syntaxFault(text, error)] };
  }

  const [document, second] = documents;
  if (second !== undefined) {
    const line = text.split("\n").findLastIndex((each) => each.startsWith("---")) + 1;
    faults.push({ line, message: "A second document starts here. Keep everything in one." });
  }
  if (text.includes("*") && isOverblown(document, text.length + MOST_ALIASED_VALUES)) {
    faults.push({
      line: 1,
      message: "The file's aliases hold themselves, or repeat too much to be spelled out.",
    });
  }

  const [first, ...more] = faults;
  return first ? { faults: [first, ...more] } : { document };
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

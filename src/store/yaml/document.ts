import type { Schema, State } from "js-yaml";
import { CORE_SCHEMA, dump, loadAll, Type, YAMLException } from "js-yaml";
import { RECORD_LIMIT_BYTES } from "../read.ts";
import type { YamlFault } from "./faults.ts";
import { misreadings, syntaxFault } from "./faults.ts";

/** `<<: *defaults`. Without it, the fields that it brings would be passed over. */
export const MERGE_KEY = new Type("tag:yaml.org,2002:merge", {
  kind: "scalar",
  resolve: (text) => text === "<<",
});

export const RECORD_YAML = CORE_SCHEMA.extend({ implicit: [MERGE_KEY] });

/** Block style with no folding, so that one changed field is one changed line in Git. */
export function encode(value: unknown): string {
  return dump(value, { schema: RECORD_YAML, lineWidth: -1, noRefs: true, quotingType: '"' });
}

export const MOST_VALUES = 3_000_000;
const MOST_ALIASED_VALUES = 100_000;

export interface ReadOptions {
  /** A person's settings, where a slip would silently switch something off. */
  holdsSettings?: boolean;
}

/** The one document of a YAML text, if it can be read as it was meant and is safe to spell out. */
export function loadDocument(
  text: string,
  schema: Schema,
  { holdsSettings }: ReadOptions = {},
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

type Listener = (event: string, state: State) => void;

export class TooManyValues extends Error {}

/** A listener for js-yaml that ends the reading at the limit, before the values fill the memory. */
export function countingValues(most: number, next: Listener | undefined): Listener {
  let count = 0;
  let previous = "";

  return (event, state) => {
    // What closes right after it opened holds no other value.
    if (event === "close" && previous === "open" && ++count > most)
      throw new TooManyValues(`The file holds more than ${most} keys and values, the limit.`);
    previous = event;
    next?.(event, state);
  };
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

import { FAILSAFE_SCHEMA } from "js-yaml";
import { isMapping } from "../../../base/collections.ts";
import { loadDocument, MERGE_KEY } from "../../../store/yaml/document.ts";
import { Lines } from "../../../store/yaml/lines.ts";
import {
  collapseSpaces,
  type FieldName,
  fieldNamed,
  type ListEntry,
  type ListFault,
  quoteExcerpt,
  type TaskList,
} from "./entry.ts";

const QUOTES = "Put text that holds `: ` or ` #`, or starts with a sign, in quotes.";
const KNOWN = "A task has title, id, body, done_when, depends_on and done.";

const AS_TYPED = FAILSAFE_SCHEMA.extend({ implicit: [MERGE_KEY] });

/** A list of titles or of mappings, by itself or under `tasks`. Every value stays as it was typed. */
export function readYaml(text: string): TaskList {
  const loaded = loadDocument(text, AS_TYPED);
  if ("faults" in loaded) {
    const faults = loaded.faults.map(({ line, message, advice }) => ({
      line,
      message: advice ? `${message} ${advice}` : message,
    }));
    return { entries: [], faults };
  }

  const { document = [] } = loaded;
  const [key, list = document] =
    Object.entries(isMapping(document) ? document : {}).find(([name]) => /^tasks$/i.test(name)) ?? [];
  const lines = new Lines(text);
  const lineOf = (...path: (string | number)[]): number => lines.of(key ? [key, ...path] : path) ?? 1;
  if (!Array.isArray(list)) {
    const message = "The file must be a list, or hold one under `tasks:`.";
    return { entries: [], faults: [{ line: lineOf(), message }] };
  }

  const faults: ListFault[] = [];
  const entries = list.map((value, index) => readEntry(value, (...field) => lineOf(index, ...field), faults));
  return { entries, faults };
}

function readEntry(value: unknown, lineOf: (...field: string[]) => number, faults: ListFault[]): ListEntry {
  const fields = Object.entries(isMapping(value) ? value : { title: value });
  const entry: ListEntry = { line: lineOf(), title: "", criteria: [], needs: [], isTicked: false };
  const seen = new Set<FieldName>();

  for (const [key, given] of fields) {
    const at = lineOf(key);
    const name = fieldNamed(key);
    let flaw: string | undefined;

    if (name === undefined) flaw = `is not a field. ${fields.length === 1 ? QUOTES : KNOWN}`;
    else if (seen.has(name)) flaw = "repeats another field of this task.";
    else flaw = setField(entry, name, given ?? "", at);

    if (name) seen.add(name);
    if (flaw) faults.push({ line: at, message: `${quoteExcerpt(key)} ${flaw}` });
  }
  return entry;
}

/** Gives the value's flaw, if it has one. */
function setField(entry: ListEntry, name: FieldName, value: unknown, line: number): string | undefined {
  const isBlank = (text: string): boolean => /^(|~|null)$/i.test(text.trim());

  if (name === "criteria" || name === "needs") {
    const items = [value].flat().map((item) => item ?? "");
    if (!items.every((item) => typeof item === "string")) return `must be text or a list of texts. ${QUOTES}`;

    const texts = items.filter((text) => !isBlank(text)).map(collapseSpaces);
    if (name === "criteria") entry.criteria = texts;
    else entry.needs = texts.map((text) => ({ text, line }));
    return undefined;
  }

  if (typeof value !== "string") return `must be text. ${QUOTES}`;
  if (isBlank(value)) return undefined;
  if (name !== "done") entry[name] = name === "body" ? value.trim() : collapseSpaces(value);
  else if (/^(true|yes|x)$/i.test(value)) entry.isTicked = true;
  else if (!/^(false|no)$/i.test(value)) return "must be true or false. Criteria go under done_when.";
  return undefined;
}

import type { Document, Node } from "yaml";
import { isMapping } from "../../store/decode.ts";
import { foreignLine } from "../../store/yaml-faults.ts";
import { yamlPackage } from "../../store/yaml-package.ts";
import {
  type Entry,
  type Fault,
  type FieldName,
  fieldNamed,
  oneLine,
  quote,
  type TaskList,
} from "./entry.ts";

const QUOTES = "Put text that holds `: ` or ` #`, or starts with a sign, in quotes.";
const KNOWN = "A task has title, id, body, done_when, depends_on and done.";

/** A list of titles or of mappings, by itself or under `tasks`. Every value stays as it was typed. */
export function readYaml(text: string): TaskList {
  const foreign = foreignLine(text);
  if (foreign) return { entries: [], faults: [foreign] };

  const { LineCounter, parseDocument, isSeq, isMap, isNode } = yamlPackage();
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, schema: "failsafe", merge: true, prettyErrors: false });
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  const lineOf = (node: unknown): number => lineAt((isNode(node) && node.range?.[0]) || 0);

  const faults = document.errors.map(({ pos, code, message }) => ({
    line: lineAt(pos[0]),
    message:
      code === "MULTIPLE_DOCS"
        ? "A second document starts here. Keep all tasks in one list."
        : `This is not valid YAML: ${message}.${/IMPLICIT|SCALAR/.test(code) ? ` ${QUOTES}` : ""}`,
  }));
  if (faults.length > 0 || document.contents === null) return { entries: [], faults };
  for (const node of swallowedTexts(document)) {
    faults.push({ line: lineOf(node), message: `YAML would drop a part of this line. ${QUOTES}` });
  }

  const top = document.contents;
  const key = isMap(top) && top.items.map((pair) => String(pair.key)).find((name) => /^tasks$/i.test(name));
  const list = key ? document.get(key, true) : top;
  if (!isSeq(list)) {
    const message = "The file must be a list, or hold one under `tasks:`.";
    return { entries: [], faults: [...faults, { line: lineOf(list), message }] };
  }

  let values: unknown[];
  try {
    // Values are never spelled out here, so an alias costs nothing however often it is used.
    const whole = document.toJS({ maxAliasCount: -1 });
    values = key ? whole[key] : whole;
  } catch (error) {
    return {
      entries: [],
      faults: [{ line: 1, message: `This is not valid YAML: ${(error as Error).message}.` }],
    };
  }

  const entries = list.items.map((node, index) => {
    const pairs = isMap(node) ? node.items : [];
    const lines = new Map(pairs.map((pair) => [String(pair.key), lineOf(pair.key)]));
    return readEntry(values[index], lineOf(node), lines, faults);
  });
  return { entries, faults };
}

/** `Fix issue #12` ends in a comment, and `!important fix` starts with a tag. */
function swallowedTexts(document: Document): Node[] {
  const nodes: Node[] = [];
  yamlPackage().visit(document, {
    Scalar(_, node) {
      const losesNumber = node.type === "PLAIN" && /^\d/.test(node.comment ?? "");
      if (losesNumber || node.tag?.startsWith("!")) nodes.push(node);
    },
  });
  return nodes;
}

function readEntry(value: unknown, line: number, lines: Map<string, number>, faults: Fault[]): Entry {
  const entry: Entry = { line, title: "", criteria: [], needs: [], isTicked: false };
  const seen = new Set<FieldName>();

  for (const [key, given] of Object.entries(isMapping(value) ? value : { title: value })) {
    const at = lines.get(key) ?? line;
    const name = fieldNamed(key);
    let flaw: string | undefined;

    if (name === undefined) flaw = `is not a field. ${lines.size === 1 ? QUOTES : KNOWN}`;
    else if (seen.has(name)) flaw = "repeats another field of this task.";
    else flaw = setField(entry, name, given ?? "", at);

    if (name) seen.add(name);
    if (flaw) faults.push({ line: at, message: `${quote(key)} ${flaw}` });
  }
  return entry;
}

/** Gives the value's flaw, if it has one. */
function setField(entry: Entry, name: FieldName, value: unknown, line: number): string | undefined {
  const isBlank = (text: string): boolean => /^(|~|null)$/i.test(text.trim());

  if (name === "criteria" || name === "needs") {
    const items = [value].flat();
    if (!items.every((item) => typeof item === "string")) return `must be text or a list of texts. ${QUOTES}`;

    const texts = items.filter((text) => !isBlank(text)).map(oneLine);
    if (name === "criteria") entry.criteria = texts;
    else entry.needs = texts.map((text) => ({ text, line }));
    return undefined;
  }

  if (typeof value !== "string") return `must be text. ${QUOTES}`;
  if (isBlank(value)) return undefined;
  if (name !== "done") entry[name] = name === "body" ? value.trim() : oneLine(value);
  else if (/^(true|yes|x)$/i.test(value)) entry.isTicked = true;
  else if (!/^(false|no)$/i.test(value)) return "must be true or false. Criteria go under done_when.";
  return undefined;
}

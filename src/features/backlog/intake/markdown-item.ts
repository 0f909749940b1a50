import type { ListItem, Nodes } from "mdast";
import { collapseSpaces, fieldNamed, type ListEntry, type ListFault } from "./entry.ts";

// A bracket or parenthesis right after it makes it a link, and a star makes it optional. `[P]` is a label.
const BOX = /^\[(?!P\])(\s*|\s?\S\s?)\](?![([])(\\?\*(?=\s))?\s*/u;
const UNDER_WAY = ["-", "~", "/"];
const FIELD = /^[*_]{0,2}([a-z][a-z _-]{0,20}?)[*_]{0,2} ?:[*_]{0,2}(?:\s|$)(.*)$/is;

/** A comment, or a code span in which there is none. Each may run to the end, so nothing is read twice. */
const IN_PARAGRAPH = /<!--[\s\S]*?(?:-->|$)|\\.|(`+)(?:[^`]+\1)?/g;
const IN_HTML = /<!--[\s\S]*?(?:-->|$)/g;

type Field = { name: "id" | "needs" | "criteria"; value: string };

export function boxOf(item: ListItem, source: MarkdownSource): string | undefined {
  return BOX.exec(source.opening(item))?.[1]?.trim().toLowerCase();
}

/** The item's first line, without its box. */
export function itemLabel(item: ListItem, source: MarkdownSource): string {
  return source.opening(item).replace(BOX, "");
}

interface ItemReading {
  source: MarkdownSource;
  faults: ListFault[];
  notes: ListFault[];
  /** Nested items that are read by themselves. */
  subtasks: ListItem[];
}

/** An item's first line is the title. Under it stand fields and criteria, and all else is the body. */
export function readItem(item: ListItem, { source, faults, notes, subtasks }: ItemReading): ListEntry {
  const line = firstLine(item);
  const box = boxOf(item, source) ?? "";
  const entry: ListEntry = { line, title: "", criteria: [], needs: [], isTicked: box === "x" };
  const isStarred = (each: ListItem): boolean => BOX.exec(source.opening(each))?.[2] !== undefined;
  if (isStarred(item)) entry.isOptional = true;

  const taken = new Set([line, ...subtasks.flatMap((each) => source.linesOf(each)).map((each) => each.line)]);
  if (UNDER_WAY.includes(box)) {
    notes.push({ line, message: `[${box}] is read as under way, so this task counts as open.` });
  } else if (box !== "" && box !== "x") {
    faults.push({ line, message: `[${box}] is neither open nor done. Write [ ] or [x].` });
  }

  function set({ name, value }: Field, at: number): void {
    taken.add(at);
    if (name === "id" && entry.id !== undefined) faults.push({ line: at, message: "This is a second id." });
    else if (name === "id") entry.id = value.replaceAll("`", "");
    else if (value !== "" && name === "needs") entry.needs.push({ text: value, line: at });
    else if (value !== "") entry.criteria.push(value);
  }

  /** The item's whole text on one line, which then is no part of the body. */
  function take(nested: ListItem): string {
    const lines = source.linesOf(nested);
    for (const each of lines) taken.add(each.line);
    const rest = lines.slice(1).map(({ text }) => text);
    return collapseSpaces([itemLabel(nested, source), ...rest].join(" "));
  }

  function readNested(nested: ListItem): void {
    const at = firstLine(nested);
    const nestedBox = boxOf(nested, source);
    const field = fieldIn(source.opening(nested));

    if (nestedBox === "" && entry.isTicked && !isStarred(nested)) {
      faults.push({ line: at, message: `This is open, but its task on line ${line} is ticked.` });
    } else if (nestedBox !== undefined) set({ name: "criteria", value: take(nested) }, at);
    else if (field?.value === "") readValues(field, at, nested.children[1]);
    else if (field) set(fieldIn(take(nested)) ?? field, at);
  }

  /** `Done when:` alone on its line, and a list after it. */
  function readValues(field: Field, at: number, list: Nodes | undefined): void {
    set(field, at);
    if (list?.type !== "list") return;
    for (const value of list.children) set({ ...field, value: take(value) }, firstLine(value));
  }

  const titleParts = [itemLabel(item, source)];
  for (const [index, child] of item.children.entries()) {
    if (child.type === "list")
      child.children.filter((each) => !taken.has(firstLine(each))).forEach(readNested);
    if (child.type !== "paragraph") continue;

    for (const { line: at, text } of source.linesOf(child).filter((each) => !taken.has(each.line))) {
      const field = fieldIn(text.trim());
      // A sentence that an editor has wrapped goes on in lower case.
      const continuesTitle = index === 0 && at === line + titleParts.length && /^\s*\p{Ll}/u.test(text);

      if (field?.value === "") readValues(field, at, item.children[index + 1]);
      else if (field) set(field, at);
      else if (continuesTitle) {
        titleParts.push(text);
        taken.add(at);
      }
    }
  }

  const { title, fields } = splitTrailers(collapseSpaces(titleParts.join(" ")));
  for (const field of fields) set(field, line);

  const body = dedented(source.linesOf(item).filter((each) => !taken.has(each.line)));
  return { ...entry, title, body, isTicked: entry.isTicked || /^~~[^~]+~~$/.test(title) };
}

function fieldIn(text: string): Field | undefined {
  const [, key = "", value = ""] = FIELD.exec(text) ?? [];
  const name = fieldNamed(key);
  return name === "id" || name === "needs" || name === "criteria" ? { name, value: value.trim() } : undefined;
}

/** `Pay by card (id: pay, needs: cart, tax)` */
function splitTrailers(text: string): { title: string; fields: Field[] } {
  const trailers: Field[][] = [];
  let title = text;

  while (title.endsWith(")")) {
    const start = title.lastIndexOf("(");
    const inside = title.slice(start + 1, -1);
    const found = inside.split(/[,;] ?(?=[a-z _-]{2,20}:)/i).map((part) => fieldIn(part.trim()));
    if (start < 0 || inside.includes(")") || !found.every((field) => field !== undefined)) break;

    trailers.push(found);
    title = title.slice(0, start).trimEnd();
  }
  return { title, fields: trailers.reverse().flat() };
}

function dedented(lines: Line[]): string | undefined {
  const texts = lines.map(({ text }) => text.trimEnd());
  const indent = texts.reduce((least, text) => (text ? Math.min(least, text.search(/\S/)) : least), Infinity);
  const body = texts.map((text) => text.slice(indent)).join("\n");
  return body.replace(/^\n+/, "").trimEnd() || undefined;
}

export interface Line {
  line: number;
  text: string;
}

export function firstLine(node: Nodes): number {
  return node.position?.start.line ?? 1;
}

/** The node and all that it holds, in no order. What a quotation holds is somebody else's text. */
export function descendants(top: Nodes): Nodes[] {
  const nodes = [top];
  for (const node of nodes) {
    if ("children" in node && node.type !== "blockquote")
      for (const child of node.children) nodes.push(child);
  }
  return nodes;
}

/** The text of a Markdown file as it was typed, without its comments. */
export class MarkdownSource {
  private readonly lines: string[];

  constructor(text: string, tree: Nodes) {
    const letters = text.split("");
    for (const { type, position } of descendants(tree)) {
      if (type !== "html" && type !== "paragraph") continue;

      const offset = position?.start.offset ?? 0;
      const pattern = type === "html" ? IN_HTML : IN_PARAGRAPH;
      for (const comment of text.slice(offset, position?.end.offset).matchAll(pattern)) {
        if (type === "paragraph" && !/^<!--.*-->$/s.test(comment[0])) continue;

        const start = offset + comment.index;
        for (let at = start; at < start + comment[0].length; at++) if (letters[at] !== "\n") letters[at] = "";
      }
    }
    this.lines = letters.join("").split("\n");
  }

  /** The whole lines on which the node stands. */
  linesOf(node: Nodes): Line[] {
    const first = firstLine(node);
    return this.lines
      .slice(first - 1, node.position?.end.line)
      .map((text, index) => ({ line: first + index, text }));
  }

  /** The first line of a list item, without its bullet or number. */
  opening(item: Nodes): string {
    return (this.lines[firstLine(item) - 1] ?? "").replace(/^\s*(?:[-*+]|\d+[.)])\s*/, "").trim();
  }
}

import { isDeepStrictEqual } from "node:util";
import type { Document, Node, Scalar, YAMLMap, YAMLSeq } from "yaml";
import type { Fields } from "../../base/collections.ts";
import { isMapping } from "../../base/collections.ts";
import { BrokenRecord, unlessBroken } from "../read.ts";
import { loadFields } from "./decode.ts";
import { encode } from "./document.ts";
import type { FieldEdit } from "./edits.ts";
import { editsBetween, withEdits } from "./edits.ts";
import { isTooLargeToLayOut, yamlPackage } from "./lines.ts";

const BYTE_ORDER_MARK = "\uFEFF";
/** As after front matter. To YAML it starts a second document. */
const CLOSING_MARKER = /(?<=\n)---\s*$/;

/** The file's text with only what differs between `before` and `after` changed. */
export function rewrite(
  path: string,
  text: string,
  before: Fields,
  after: Fields,
  stored = loadFields(path, text),
): string {
  const edits = editsBetween(stored, before, after);
  if (edits.length === 0) return text;

  const wanted = withEdits(stored, edits);
  if (isTooLargeToLayOut(text)) {
    const spliced = withFieldsSpliced(text, stored, wanted);
    if (spliced !== undefined && readsAs(path, spliced, wanted)) return spliced;

    throw new BrokenRecord(path, "The file is too large to be edited with its comments and layout kept.", {
      hint: "Move its long text to a file, and give that file's path instead.",
    });
  }
  if (encode(stored) === text) return encode(wanted);

  // One library writes this text and another reads it, so it is read back before it is trusted.
  for (const explicit of [false, true]) {
    const edited = editDocument(path, text, edits, explicit);
    const faithful = [withSpacingOf(text, edited), edited].find((each) => readsAs(path, each, wanted));
    if (faithful !== undefined) return faithful;
  }
  throw new BrokenRecord(path, "The file cannot be edited without changing another of its values.", {
    hint: "Write it as plain YAML, without tags or complex keys.",
  });
}

function readsAs(path: string, text: string, wanted: Fields): boolean {
  return isDeepStrictEqual(
    unlessBroken(() => loadFields(path, text)),
    wanted,
  );
}

/** With `explicit`, aliases are spelled out and text of several lines is quoted. */
function editDocument(path: string, text: string, edits: FieldEdit[], explicit: boolean): string {
  const { isMap, parseDocument, visit } = yamlPackage();
  const mark = text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";

  // In the failsafe schema every scalar is text, so `007` and `1.10` are written back as they were typed.
  const whole = text.slice(mark.length).replace(/\r\n?/g, "\n");
  const source = whole.replace(CLOSING_MARKER, "");
  const document: Document = parseDocument(source, { schema: "failsafe", uniqueKeys: false });
  const [error] = document.errors;
  if (error) {
    const reason = `This is not valid YAML: ${error.message.split(" at line ")[0]}.`;
    throw new BrokenRecord(path, reason, { line: error.linePos?.[0].line });
  }

  if (isMap(document.contents) && document.contents.flow) {
    visit(document, { Collection: (_, node) => void Object.assign(node, { flow: false }) });
  }
  if (explicit) visit(document, { Alias: (_, alias) => alias.resolve(document)?.clone() as Node });

  keepHeading(document, edits);
  for (const edit of edits) applyEdit(document, edit);
  if (explicit) visit(document, { Scalar: (_, scalar) => quoteIfMultiline(scalar) });

  // A bare key, as in `{ a }`, has no value at all, which the failsafe schema cannot print.
  visit(document, {
    Pair: (_, pair) =>
      void Object.assign(pair, { key: pair.key ?? nodeFor(null), value: pair.value ?? nodeFor(null) }),
  });

  const printed = document.toString({
    ...indentationOf(source),
    lineWidth: 0,
    doubleQuotedAsJSON: true,
    verifyAliasOrder: false,
  });
  const edited = printed + whole.slice(source.length);
  return mark + (text.includes("\r\n") ? edited.replaceAll("\n", "\r\n") : edited);
}

/** The comment at the top is the file's, and outlives the field that happens to come first. */
function keepHeading(document: Document, edits: FieldEdit[]): void {
  const [first] = (document.contents as YAMLMap<Scalar>).items;
  const removed = edits.some(
    ({ action, parent, key }) => action === "remove" && parent.length === 0 && key === first?.key.value,
  );
  if (removed)
    document.commentBefore = [document.commentBefore, first?.key.commentBefore].filter(Boolean).join("\n");
}

function quoteIfMultiline(scalar: Scalar): void {
  if (String(scalar.value).includes("\n")) scalar.type = "QUOTE_DOUBLE";
}

function applyEdit(document: Document, { action, parent, key, value }: FieldEdit): void {
  const { isCollection, isNode, isSeq } = yamlPackage();
  const owner = document.getIn(parent, true);
  // Behind an alias. Reading back shows the edit missing, and the explicit pass makes it.
  if (!isCollection(owner)) return;

  if (action === "remove") {
    owner.delete(key);
  } else if (action === "insert" && isSeq(owner)) {
    owner.items.splice(Number(key), 0, nodeFor(value));
  } else {
    const old = owner.get(key, true);
    const comments = isNode(old) ? { comment: old.comment, commentBefore: old.commentBefore } : {};
    owner.set(isNode(old) || owner.has(key) ? key : nodeFor(key), Object.assign(nodeFor(value), comments));
  }
}

function nodeFor(value: unknown): Scalar | YAMLMap | YAMLSeq {
  const { Pair, Scalar, YAMLMap, YAMLSeq } = yamlPackage();
  if (Array.isArray(value)) return Object.assign(new YAMLSeq(), { items: value.map(nodeFor) });
  if (isMapping(value)) {
    const items = Object.entries(value).map(([key, field]) => new Pair(nodeFor(key), nodeFor(field)));
    return Object.assign(new YAMLMap(), { items });
  }

  // The failsafe schema cannot tell which text needs quotes, so take the style from our own writer.
  const written = encode(value);
  const scalar = new Scalar(typeof value === "string" ? value : written.trimEnd());
  scalar.type = written[0] === '"' ? "QUOTE_DOUBLE" : written[0] === "|" ? "BLOCK_LITERAL" : "PLAIN";
  return scalar;
}

/** How the text indents what is nested, as options for the `yaml` package. */
function indentationOf(text: string): { indent: number; indentSeq: boolean } {
  const indent = /^[^\s#-].*:\n( {2,8})\S/m.exec(text)?.[1]?.length ?? 2;
  return { indent, indentSeq: !/^- /m.test(text) };
}

/** Puts back each line of `original` that printing it again only spaced differently, such as `[a, b]`. */
function withSpacingOf(original: string, printed: string): string {
  const lines = original.split("\n");
  const unchanged = new Set(lines);
  const spellings = new Map(lines.map((line) => [unspaced(line), line]));

  return printed
    .split("\n")
    .map((line) => (unchanged.has(line) ? line : (spellings.get(unspaced(line)) ?? line)))
    .join("\n");
}

function unspaced(line: string): string {
  return `${line.search(/\S/)} ${line.replace(/[ \t]/g, "")}`;
}

/**
 * Replaces whole top-level fields in the text, at no cost for the others. Undefined unless each field that
 * changes stands there as we would write it. A field that stays must be the same object in both.
 */
function withFieldsSpliced(text: string, stored: Fields, wanted: Fields): string | undefined {
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
  const written = (fields: Fields, key: string): string =>
    Object.hasOwn(fields, key) ? encode({ [key]: fields[key] }).replaceAll("\n", lineEnd) : "";

  let edited = text;
  for (const key of Object.keys({ ...stored, ...wanted })) {
    if (Object.is(stored[key], wanted[key])) continue;

    const old = written(stored, key);
    const start = old === "" ? edited.length : `\n${edited}`.indexOf(`\n${old}`);
    if (start === -1) return undefined;
    edited = edited.slice(0, start) + written(wanted, key) + edited.slice(start + old.length);
  }
  return edited;
}

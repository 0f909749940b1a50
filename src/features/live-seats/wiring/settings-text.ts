import { isDeepStrictEqual } from "node:util";
import {
  createScanner,
  getNodeValue,
  type JSONPath,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
  stripComments,
} from "jsonc-parser";
import { parse, stringify, TomlError } from "smol-toml";
import { Refusal } from "../../../base/refusal.ts";

export function parseJsonSettings(text: string, file: string): Record<string, unknown> {
  return text.trim() === "" ? {} : (new JsonText(text, file).get([]) as Record<string, unknown>);
}

const endOf = ({ offset, length }: Node): number => offset + length;

/**
 * JSON with comments, where `remove` gives back the very text that `add` found. The library's own `modify`
 * would lay out the neighbouring lines anew, and drop the comments beside what it removes.
 */
export class JsonText {
  text: string;
  readonly #file: string;

  constructor(text: string, file: string) {
    this.text = text;
    this.#file = file;
  }

  get(path: JSONPath): unknown {
    const node = this.#find(path);
    return node && structuredClone(getNodeValue(node));
  }

  /** Adds a key, or for a number an item, at the end of an object or list that exists. */
  add(path: JSONPath, value: unknown): void {
    const parent = this.#find(path.slice(0, -1)) as Node;
    const key = path.at(-1);
    const last = parent.children?.at(-1);
    const hasTrailingComma = last !== undefined && this.#commaAfter(last) !== undefined;
    const inside = this.text.slice(parent.offset, endOf(parent) - 1);

    const name = typeof key === "string" ? `${JSON.stringify(key)}: ` : "";
    const member = inside.includes("\n")
      ? this.#newLine(path) + name + this.#laidOut(path, value)
      : `${last ? " " : ""}${name}${JSON.stringify(value)}`;

    this.#splice(parent.offset + inside.trimEnd().length, 0, member + (hasTrailingComma ? "," : ""));
    if (last && !hasTrailingComma) this.#splice(endOf(last), 0, ",");
  }

  remove(path: JSONPath): void {
    const node = this.#find(path) as Node;
    const member = node.parent?.type === "property" ? node.parent : node;
    const siblings = member.parent?.children ?? [];
    const previous = siblings[siblings.indexOf(member) - 1];
    const commaAfter = this.#commaAfter(member);
    const commaBefore = previous && this.#commaAfter(previous);

    // A line comment before it needs its line break, unless another follows.
    const before = this.text.slice(0, member.offset).trimEnd();
    const isAfterLineComment = !stripComments(`${before}x`).endsWith("x");
    const keepsBreak = isAfterLineComment && !/^,?[ \t]*\r?\n/.test(this.text.slice(endOf(member)));
    const start = keepsBreak ? member.offset : before.length;

    if (commaAfter !== undefined) this.#splice(commaAfter, 1, "");
    this.#splice(start, endOf(member) - start, "");
    if (commaAfter === undefined && commaBefore !== undefined) this.#splice(commaBefore, 1, "");
  }

  /** In place, because Codex knows a trusted hook by its position. */
  replace(path: JSONPath, value: unknown): void {
    const node = this.#find(path) as Node;
    this.#splice(node.offset, node.length, this.#laidOut(path, value));
  }

  get #indent(): string {
    return this.text.match(/^[ \t]+(?=")/m)?.[0] ?? "  ";
  }

  #newLine(path: JSONPath): string {
    return (this.text.includes("\r\n") ? "\r\n" : "\n") + this.#indent.repeat(path.length);
  }

  /** An empty object or list gets two lines, so that what is put in it gets lines of its own. */
  #laidOut(path: JSONPath, value: unknown): string {
    const text = JSON.stringify(value, null, this.#indent).replace(/^([[{])([\]}])$/, "$1\n$2");
    return text.replaceAll("\n", this.#newLine(path));
  }

  #find(path: JSONPath): Node | undefined {
    let node: Node | undefined = this.#tree();
    for (const [depth, step] of path.entries()) {
      if (!node) return undefined;
      const name = path.slice(0, depth).join(".");
      const isItem = typeof step === "number";
      if (node.type !== (isItem ? "array" : "object")) {
        throw unreadable(this.#file, `${name} is not ${isItem ? "a list" : "an object"}`);
      }

      const children: Node[] = node.children ?? [];
      const named = children.filter((child) => child.children?.[0]?.value === step);
      if (!isItem && named.length > 1) throw unreadable(this.#file, `it has the key "${step}" twice`);
      node = isItem ? children[step] : named[0]?.children?.[1];
    }
    return node;
  }

  #tree(): Node {
    const errors: ParseError[] = [];
    let tree: Node | undefined;
    try {
      tree = parseTree(this.text, errors, { allowTrailingComma: true });
    } catch {
      // The parser reports every fault but the end of its stack.
      throw unreadable(this.#file, "it is nested too deeply");
    }
    const [fault] = errors;
    if (fault) {
      const line = this.text.slice(0, fault.offset).split("\n").length;
      throw unreadable(this.#file, `line ${line} is not JSON (${printParseErrorCode(fault.error)})`);
    }
    if (tree?.type !== "object") throw unreadable(this.#file, "it does not hold an object");
    return tree;
  }

  #commaAfter(node: Node): number | undefined {
    const scanner = createScanner(this.text, true);
    scanner.setPosition(endOf(node));
    scanner.scan();
    return this.text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
  }

  #splice(at: number, length: number, text: string): void {
    this.text = this.text.slice(0, at) + text + this.text.slice(at + length);
  }
}

type Tables = Record<string, Record<string, object> | undefined>;
type TablePath = [group: string, name: string];

function parseToml(text: string): Tables {
  return structuredClone(parse(text, { integersAsBigInt: "asNeeded" })) as Tables;
}

export function tableOf(text: string, [group, name]: TablePath, file: string): object | undefined {
  try {
    return parseToml(text)[group]?.[name];
  } catch (error) {
    if (error instanceof TomlError) throw unreadable(file, `line ${error.line} is not TOML`);
    throw error;
  }
}

/** Puts one table at the end in place of the old one, or with no `value` removes it. All other lines stay. */
export function withTable(text: string, path: TablePath, value: object | undefined, file: string): string {
  const [group, name] = path;
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
  const rest = withoutTable(text, path, lineEnd);
  const table = value && `${stringify({ [group]: { [name]: value } }).trim()}\n`.replaceAll("\n", lineEnd);
  const edited = table ? rest + (rest && lineEnd) + table : rest;

  if (!meansOnlyThat(text, edited, path, value)) {
    throw unreadable(file, `${group} must be written as tables, such as [${group}.${name}]`);
  }
  return edited;
}

function withoutTable(text: string, [group, name]: TablePath, lineEnd: string): string {
  const heading = new RegExp(`^[ \\t]*\\[${group}\\.${name}[.\\]]`);
  const tables = text.split(/(?<=\n)(?=[ \t]*\[)/);
  let kept = "";
  for (const [index, table] of tables.entries()) {
    if (!heading.test(table)) {
      kept += table;
      continue;
    }

    // The comments that close a table are about the next one.
    const lines = table.split(/(?<=\n)/);
    const closing = lines.slice(lines.findLastIndex((line) => /^\s*[^\s#]/.test(line)) + 1).join("");
    const isLast = index === tables.length - 1 && closing === "";
    if (isLast || kept.endsWith(lineEnd + lineEnd)) kept = kept.slice(0, -lineEnd.length);
    kept += closing;
  }
  return kept;
}

/** The lines were cut by their looks, so the parser confirms that nothing else has changed. */
function meansOnlyThat(before: string, after: string, [group, name]: TablePath, value?: object): boolean {
  const holding = (tables: Tables, table?: object): object => ({
    ...tables,
    [group]: { ...tables[group], [name]: table },
  });
  try {
    const edited = parseToml(after);
    return isDeepStrictEqual(holding(edited, edited[group]?.[name]), holding(parseToml(before), value));
  } catch (error) {
    if (error instanceof TomlError) return false;
    throw error;
  }
}

export function unreadable(file: string, reason: string): Refusal {
  return new Refusal("unreadable-settings", `Cannot use ${file}: ${reason}.`, {
    hint: "Nothing was changed. Correct it, and repeat the command.",
  });
}

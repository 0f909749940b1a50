import { isDeepStrictEqual } from "node:util";
import { parse, stringify, TomlError } from "smol-toml";
import { unreadable } from "./unreadable.ts";

type Tables = Record<string, Record<string, object> | undefined>;
export type TablePath = [group: string, name: string];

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

import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import cpp from "highlight.js/lib/languages/cpp";
import csharp from "highlight.js/lib/languages/csharp";
import css from "highlight.js/lib/languages/css";
import dockerfile from "highlight.js/lib/languages/dockerfile";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import kotlin from "highlight.js/lib/languages/kotlin";
import makefile from "highlight.js/lib/languages/makefile";
import markdown from "highlight.js/lib/languages/markdown";
import php from "highlight.js/lib/languages/php";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import swift from "highlight.js/lib/languages/swift";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight } from "lowlight";
import type { DiffLine } from "../../../api/task/file-diff.ts";
import type { Token } from "./rows.ts";

/** A grammar can take very long over a minified line. */
const LONGEST_LINE = 1000;

const lowlight = createLowlight({
  bash,
  c,
  cpp,
  csharp,
  css,
  dockerfile,
  go,
  ini,
  java,
  javascript,
  json,
  kotlin,
  makefile,
  markdown,
  php,
  python,
  ruby,
  rust,
  sql,
  swift,
  typescript,
  xml,
  yaml,
});

type Nodes = ReturnType<typeof lowlight.highlight>["children"];

/** The tokens of each side's first `most` lines. A side is one text, since a comment or a string may span lines. */
export function highlight(path: string, lines: DiffLine[], most: number): Map<DiffLine, Token[]> {
  const tokens = new Map<DiffLine, Token[]>();
  // The grammars go by their usual extensions too, and `Makefile` is its own.
  const language = path.split(/[./]/).at(-1)?.toLowerCase() ?? "";
  if (!lowlight.registered(language)) return tokens;

  const hasRemovals = lines.some(({ kind }) => kind === "removed");
  for (const side of hasRemovals ? (["before", "after"] as const) : (["after"] as const)) {
    const own = lines
      .filter((line) => line[side] !== null && line.text.length <= LONGEST_LINE)
      .slice(0, most);
    const found: Token[][] = [[]];
    collect(lowlight.highlight(language, own.map(({ text }) => text).join("\n")).children, undefined, found);
    for (const [index, line] of own.entries()) tokens.set(line, found[index] ?? []);
  }
  return tokens;
}

function collect(nodes: Nodes, scope: string | undefined, lines: Token[][]): void {
  for (const node of nodes) {
    if (node.type === "element") collect(node.children, [node.properties.className].flat().join(" "), lines);
    if (node.type !== "text") continue;

    for (const [index, text] of node.value.split("\n").entries()) {
      if (index > 0) lines.push([]);
      if (text) lines.at(-1)?.push({ text, scope });
    }
  }
}

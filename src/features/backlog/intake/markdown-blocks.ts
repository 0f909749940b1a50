import type { Root } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import type { Fault } from "./entry.ts";

const DEEPEST = 20;
const MARKER = String.raw`(?:>|(?:[-*+]|\d{1,9}[.)])(?=[ \t]))`;
const TOO_DEEP = new RegExp(
  String.raw`^(?:[ \t]*${MARKER}){${DEEPEST + 1}}|^[ \t]{${DEEPEST * 4 + 1},}${MARKER}`,
);
const RULE = /^ {0,3}(?:-[- \t]*|\*[* \t]*)$/;

// Text is taken as it was typed, so these would tell nothing, and matching them up takes quadratic time.
const INLINE =
  "attention autolink codeText definition htmlText labelEnd labelStartImage labelStartLink".split(" ");

export function blocksOf(text: string): Root {
  return fromMarkdown(text, { extensions: [{ disable: { null: INLINE } }] });
}

/** Asked before parsing, whose time grows with the square of the depth. */
export function nestingFault(lines: string[]): Fault | undefined {
  const index = lines.findIndex((line) => TOO_DEEP.test(line) && !RULE.test(line));
  if (index < 0) return undefined;
  return { line: index + 1, message: `Lists and quotations nest at most ${DEEPEST} deep.` };
}

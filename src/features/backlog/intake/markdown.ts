import type { List, ListItem, Nodes, Parent, Root } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { collapseSpaces, type ListEntry, type ListFault, type TaskList } from "./entry.ts";
import { boxOf, descendants, firstLine, MarkdownSource, readItem } from "./markdown-item.ts";

export const FRONT_MATTER = /^---[ \t]*\n[\w-]+:[\s\S]*?\n(?:---|\.\.\.)[ \t]*(?=\n|$)/;
export const NO_BOX = "This item has no box, unlike those beside it. Add `[ ]`, or indent it under a task.";
const STRAY_BOX = /^\s*(?:(?:[-*+•–—]|\d+[.)])\s*)?\[[ xX]?\]\s*[^\s(:[]/;

const DEEPEST = 20;
const MARKER = String.raw`(?:>|(?:[-*+]|\d{1,9}[.)])(?=[ \t]))`;
const TOO_DEEP = new RegExp(
  String.raw`^(?:[ \t]*${MARKER}){${DEEPEST + 1}}|^[ \t]{${DEEPEST * 4 + 1},}${MARKER}`,
);
const RULE = /^ {0,3}(?:-[- \t]*|\*[* \t]*)$/;

// Text is taken as it was typed, so these would tell nothing, and matching them up takes quadratic time.
const INLINE =
  "attention autolink codeText definition htmlText labelEnd labelStartImage labelStartLink".split(" ");

export interface Checklist {
  tree: Root;
  source: MarkdownSource;
  /** The topmost items with a box. In a file without any box, every topmost list item is one. */
  items: ListItem[];
  /** Items without a box that stand beside them. */
  unboxed: ListItem[];
  headings: { line: number; depth: number; text: string }[];
  faults: ListFault[];
}

export function parseChecklist(whole: string): Checklist {
  const text = whole.replace(FRONT_MATTER, (matter) => matter.replace(/[^\n]/g, ""));
  const tree = blocksOf(text);
  const source = new MarkdownSource(text, tree);

  const items: ListItem[] = [];
  const unboxed: ListItem[] = [];
  const hasBox = (node: Nodes): boolean => node.type === "listItem" && boxOf(node, source) !== undefined;
  const isChecklist = descendants(tree).some(hasBox);

  function readList({ children }: List): void {
    const isMixed = children.some(hasBox);
    for (const item of children) {
      if (hasBox(item) || !isChecklist) items.push(item);
      else if (descendants(item).some(hasBox)) listsIn(item).forEach(readList);
      else if (isMixed && item.children.length > 0) unboxed.push(item);
    }
  }
  listsIn(tree).forEach(readList);

  const headings = tree.children
    .filter((node) => node.type === "heading")
    .map((node) => ({
      line: firstLine(node),
      depth: node.depth,
      text: collapseSpaces(source.linesOf(node)[0]?.text ?? "").replace(/^#+ /, ""),
    }));
  return { tree, source, items, unboxed, headings, faults: strayBoxes(tree, source) };
}

/** A checklist whose order means nothing. */
export function readChecklist({ source, items, unboxed, headings, faults: strays }: Checklist): TaskList {
  const faults = [...strays, ...unboxed.map((item) => ({ line: firstLine(item), message: NO_BOX }))];
  const notes: ListFault[] = [];
  const entries: ListEntry[] = items.map((item) => readItem(item, { source, faults, notes, subtasks: [] }));

  for (const { line } of entries.filter(({ title, isTicked }) => !isTicked && /\(depends on /i.test(title))) {
    notes.push({ line, message: "This dependency is not read. Write it with a colon: (depends on: …)." });
  }
  const [, secondPhase] = headings.filter(({ text }) => /^\W*phase \d/i.test(text));
  if (secondPhase && entries.every(({ needs }) => needs.length === 0)) {
    const message =
      "Phases do not order a plain checklist. To keep its order, number the items: `- [ ] 1. title`.";
    notes.push({ line: secondPhase.line, message });
  }
  const [, secondCounted] = items.filter((item) => /^\s*\d+[.)]/.test(source.linesOf(item)[0]?.text ?? ""));
  if (secondCounted && entries.every(({ needs }) => needs.length === 0)) {
    const message =
      "A list's own numbers do not order its tasks. To keep the order, put them after the box: `- [ ] 1. title`.";
    notes.push({ line: firstLine(secondCounted), message });
  }
  return { entries, faults, notes };
}

export function listsIn({ children }: Parent): List[] {
  return children.filter((child) => child.type === "list");
}

/** Lines that look like tasks and that Markdown takes for prose, so that they would be lost without a word. */
function strayBoxes(tree: Nodes, source: MarkdownSource): ListFault[] {
  const nodes = descendants(tree);
  const itemStarts = new Set(nodes.filter(({ type }) => type === "listItem").map(firstLine));
  const message =
    "Markdown sees no list item here. Write `- [ ] title`, after a blank line if HTML precedes it.";

  return nodes
    .filter(({ type }) => type === "paragraph" || type === "html")
    .flatMap((node) => source.linesOf(node))
    .filter(({ line, text }) => !itemStarts.has(line) && STRAY_BOX.test(text))
    .map(({ line }) => ({ line, message }));
}

export function blocksOf(text: string): Root {
  return fromMarkdown(text, { extensions: [{ disable: { null: INLINE } }] });
}

/** Asked before parsing, whose time grows with the square of the depth. */
export function nestingFault(lines: string[]): ListFault | undefined {
  const index = lines.findIndex((line) => TOO_DEEP.test(line) && !RULE.test(line));
  if (index < 0) return undefined;
  return { line: index + 1, message: `Lists and quotations nest at most ${DEEPEST} deep.` };
}

import type { List, Nodes, Parent } from "mdast";
import type { Entry, Fault, TaskList } from "./entry.ts";
import { blocksOf } from "./markdown-blocks.ts";
import { boxOf, readItem } from "./markdown-item.ts";
import { descendants, firstLine, Source } from "./markdown-source.ts";

const FRONT_MATTER = /^---[ \t]*\n[\w-]+:[\s\S]*?\n(?:---|\.\.\.)[ \t]*(?=\n|$)/;
const STRAY_BOX = /^\s*(?:(?:[-*+•–—]|\d+[.)])\s*)?\[[ xX]?\]\s*[^\s(:[]/;

/** The items of a checklist. In a file without any box, every topmost list item is one. */
export function readMarkdown(whole: string): TaskList {
  const text = whole.replace(FRONT_MATTER, (matter) => matter.replace(/[^\n]/g, ""));
  const tree = blocksOf(text);
  const source = new Source(text, tree);

  const entries: Entry[] = [];
  const faults = strayBoxes(tree, source);
  const hasBox = (node: Nodes): boolean => node.type === "listItem" && boxOf(node, source) !== undefined;
  const isChecklist = descendants(tree).some(hasBox);

  function readList({ children }: List): void {
    const isMixed = children.some(hasBox);
    for (const item of children) {
      if (hasBox(item) || !isChecklist) entries.push(readItem(item, source, faults));
      else if (descendants(item).some(hasBox)) listsIn(item).forEach(readList);
      else if (isMixed && item.children.length > 0) {
        const message = "This item has no box, unlike those beside it. Add `[ ]`, or indent it under a task.";
        faults.push({ line: firstLine(item), message });
      }
    }
  }

  listsIn(tree).forEach(readList);
  return { entries, faults };
}

function listsIn({ children }: Parent): List[] {
  return children.filter((child) => child.type === "list");
}

/** Lines that look like tasks and that Markdown takes for prose, so that they would be lost without a word. */
function strayBoxes(tree: Nodes, source: Source): Fault[] {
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

import type { Nodes } from "mdast";

/** A comment, or a code span in which there is none. Each may run to the end, so nothing is read twice. */
const IN_PARAGRAPH = /<!--[\s\S]*?(?:-->|$)|\\.|(`+)(?:[^`]+\1)?/g;
const IN_HTML = /<!--[\s\S]*?(?:-->|$)/g;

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
export class Source {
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

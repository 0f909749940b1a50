import MarkdownIt from "markdown-it";
import { inertText } from "../inert.ts";

/** The page's own headings are h1 and h2. */
const HEADING_SHIFT = 2;

const parser = new MarkdownIt({ html: false, breaks: true }).disable("image");
parser.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);

parser.core.ruler.push("fit_the_page", ({ tokens }) => {
  for (const token of tokens.flatMap((block) => [block, ...(block.children ?? [])])) {
    if (token.type.startsWith("heading_"))
      token.tag = `h${Math.min(6, Number(token.tag[1]) + HEADING_SHIFT)}`;
    // A table's alignment is an inline style, which the content security policy forbids.
    if (token.tag === "th" || token.tag === "td") token.attrs = null;
    if (token.type === "link_open") {
      token.attrSet("title", token.attrGet("href") ?? "");
      token.attrSet("rel", "noopener noreferrer");
      token.attrSet("target", "_blank");
    }
  }
});

/** HTML with no markup of the writer's own, no image, and links only to the web or to mail. */
export function markdownHtml(text: string): string {
  // Once more after parsing, since an entity can spell a bidi character.
  return inertText(parser.render(inertText(text)));
}

import MarkdownIt from "markdown-it";
import { inertText } from "../inert.ts";

/** The page's own headings are h1 and h2. */
const HEADING_SHIFT = 2;

// In what is written about code, a backslash or `&amp;` is nearly always meant as it stands.
const parser = new MarkdownIt({ html: false, breaks: true }).disable(["image", "escape", "entity"]);
parser.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);

/** These scripts put no space between words. */
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}、。，：（）";
const BEFORE_WORD = new RegExp(`(^|[\\s([{"'“‘«—–~*${UNSPACED}])$`, "u");
const AFTER_WORD = new RegExp(`^($|[\\s,;:!?)\\]}"'”’»—–~*،؟${UNSPACED}-]|\\.(?!\\w))`, "u");

/** Emphasis takes asterisks around whole words, so that `__init__.py`, `a*b*c` and globs stay as they are. */
parser.inline.State = class extends parser.inline.State {
  override scanDelims(start: number, canSplitWord: boolean) {
    const run = super.scanDelims(start, canSplitWord);
    const before = this.src.charAt(start - 1);
    const after = this.src.slice(start + run.length, start + run.length + 2);
    const isMarkup = this.src[start] !== "_" && !/[/\\]/.test(before) && !after.startsWith("/");

    return {
      length: run.length,
      can_open: run.can_open && isMarkup && BEFORE_WORD.test(before),
      can_close: run.can_close && isMarkup && AFTER_WORD.test(after),
    };
  }
};

parser.core.ruler.push("fit_the_page", ({ tokens }) => {
  for (const token of tokens.flatMap((block) => [block, ...(block.children ?? [])])) {
    if (token.type.startsWith("heading_"))
      token.tag = `h${Math.min(6, Number(token.tag[1]) + HEADING_SHIFT)}`;
    // A table's alignment is an inline style, which the content security policy forbids.
    if (token.tag === "th" || token.tag === "td") {
      const side = /right|center/.exec(String(token.attrGet("style")))?.[0];
      token.attrs = side ? [["class", `align-${side}`]] : null;
    }
    if (token.type === "link_open") {
      token.attrSet("title", token.attrGet("href") ?? "");
      token.attrSet("rel", "noopener noreferrer");
      token.attrSet("target", "_blank");
    }
  }
});

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;

// By most of a block's words. `dir="auto"` goes by the first, which is often a Latin name.
parser.core.ruler.push("set_direction", ({ tokens }) => {
  const open: { block: (typeof tokens)[number]; lead: number }[] = [];

  for (const token of tokens) {
    if (token.nesting === 1) open.push({ block: token, lead: 0 });

    const prose = (token.children ?? []).filter(({ type }) => type === "text");
    const words = prose.flatMap(({ content }) => content.split(/\s+/)).filter((word) => /\p{L}/u.test(word));
    const lead = words.reduce((sum, word) => sum + (RIGHT_TO_LEFT.test(word) ? 1 : -1), 0);
    // A tie goes to the first word.
    const tieBreak = words[0] === undefined ? 0 : RIGHT_TO_LEFT.test(words[0]) ? 0.5 : -0.5;
    for (const each of open) each.lead += lead + tieBreak;

    const closed = token.nesting === -1 ? open.pop() : undefined;
    if (closed?.lead) closed.block.attrSet("dir", closed.lead > 0 ? "rtl" : "ltr");
  }
});

// A wide table scrolls, where it would otherwise break its words.
parser.renderer.rules.table_open = (tokens, index, options, _env, renderer) =>
  `<div class="markdown-table" tabindex="0">${renderer.renderToken(tokens, index, options)}`;
parser.renderer.rules.table_close = () => "</table></div>\n";

/** A table splits at a pipe even within code, and drops the cells for which it has no column. */
function withWholeCells(text: string): string {
  if (!text.includes("|")) return text;

  const lines = text.split(/\r?\n/);
  let columns = 0;
  for (const { type, map } of parser.parse(text, {})) {
    if (type === "table_open") columns = 0;
    if (type === "th_open") columns += 1;
    if (type === "tr_open" && map && columns > 0) lines[map[0]] = withCells(lines[map[0]] ?? "", columns);
  }
  return lines.join("\n");
}

function withCells(row: string, columns: number): string {
  const pipe = /(?<!\\)\|/g;
  const kept = row.trimEnd().replace(/`[^`]*`/g, (code) => code.replace(pipe, "\\|"));
  let dividers = /^[\s>]*\|/.test(kept) ? columns : columns - 1;
  return kept.replace(pipe, (_pipe, at: number) => (dividers-- > 0 || at === kept.length - 1 ? "|" : "\\|"));
}

/** HTML with no markup of the writer's own, no image, and links only to the web or to mail. */
export function markdownHtml(text: string): string {
  // Once more after parsing, since a link's address can spell a bidi character.
  return inertText(parser.render(withWholeCells(inertText(text))));
}

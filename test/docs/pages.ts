import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fromMarkdown } from "mdast-util-from-markdown";

export const ROOT = join(import.meta.dirname, "../..");

export const MANUAL = readdirSync(join(ROOT, "docs"), { recursive: true })
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);

export const TUTORIAL = "docs/tutorial.md";

export const descendants = (node) => [node, ...(node.children ?? []).flatMap(descendants)];

/** Each page's Markdown nodes, by its path in the project. */
export const PAGES = new Map(
  ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", ...MANUAL].map((page) => [
    page,
    descendants(fromMarkdown(readFileSync(join(ROOT, page), "utf8"))),
  ]),
);

/** The reference is written from the command table itself, and the changelog also speaks of earlier versions. */
export const WRITTEN_PAGES = [...PAGES.keys()].filter(
  (page) => page !== "docs/reference/commands.md" && page !== "CHANGELOG.md",
);

export const blocksOf = (page) => PAGES.get(page).filter(({ type }) => type === "code");

export const isNotRun = ({ meta }) => /^not-run=(interactive|endless|installs|outside)$/.test(meta);

/** A block whose fence names a file, such as `yaml feature.yaml`, shows that file. */
export const filesOf = (page) =>
  blocksOf(page)
    .filter((block) => block.meta && !isNotRun(block))
    .map(({ meta, value }) => ({ name: meta, text: `${value}\n` }));

/** The commands to run, in order. An indented line goes on with the one before it. */
export function commandsOf(page) {
  return blocksOf(page)
    .filter(({ lang, meta }) => !meta && (lang === "sh" || lang === "console"))
    .flatMap(({ lang, value }) =>
      lang === "sh" ? value.split(/\n(?=\S)/) : [...value.matchAll(/^\$ (.+)/gm)].map(([, line]) => line),
    )
    .filter((text) => !text.startsWith("#"))
    .map((text) => ({ text, status: Number(/# exits (\d+)/.exec(text)?.[1] ?? 0) }));
}

import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "shell-quote";
import { expect, test } from "vitest";
import { findRoute, tokenize } from "../../src/apps/cli/arguments.ts";
import { COMMANDS } from "../../src/apps/cli/commands.ts";
import { assignTokens } from "../../src/apps/cli/input.ts";
import { descendants, MANUAL, PAGES, ROOT, TUTORIAL, WRITTEN_PAGES } from "./pages.ts";

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(nodes) {
  return nodes
    .filter(({ type }) => type === "heading")
    .map((heading) => descendants(heading).map(({ value }) => value ?? ""))
    .map((texts) => texts.join("").toLowerCase())
    .map((title) => title.replace(/[^\w -]/g, "").replaceAll(" ", "-"));
}

function resolves(page, url) {
  const [path, anchor] = url.split("#");
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(PAGES.get(target) ?? []).includes(anchor));
}

const localLinks = (nodes) => nodes.map(({ url }) => url).filter((url) => url && !/^\w+:/.test(url));

test("every link leads to a file and a heading that exist", () => {
  const broken = [...PAGES].flatMap(([page, nodes]) =>
    localLinks(nodes)
      .filter((url) => !resolves(page, url))
      .map((url) => `${page}: ${url}`),
  );
  expect(broken).toEqual([]);
});

test("the index lists every page", () => {
  const index = "docs/README.md";
  const listed = localLinks(PAGES.get(index)).map((url) => join("docs", url));
  expect(MANUAL.filter((page) => page !== index && !listed.includes(page))).toEqual([]);
});

test("the tutorial and the guides together have under 12,000 words", () => {
  const guides = MANUAL.filter((page) => page.startsWith("docs/guides/"));
  const words = [TUTORIAL, ...guides].flatMap((page) => readFileSync(join(ROOT, page), "utf8").match(/\S+/g));

  expect(guides.length).toBeGreaterThan(5);
  expect(words.length).toBeLessThan(12_000);
});

/** Each use of the program in a piece of code: at the start of a line, or after a prompt, pipe or `$(`. */
function commandLines({ type, value }) {
  if (type !== "code" && type !== "inlineCode") return [];
  const joined = type === "code" ? value.replaceAll("\\\n", " ") : value.replaceAll("\n", " ");
  const uses = joined.matchAll(/(?:^ *|\$ |\$\(|[|&;] |next: |hint: )deskmoot (?=(.+))/gm);
  return [...uses].map(([, line]) => line);
}

/** The words up to the next shell operator. A synopsis loses its brackets and keeps its first alternative. */
function argumentsOf(line) {
  const plain = line.replace(/<\w[^<>]*>/g, "X").replace(/(?<=\w)(\\?\|[\w-]+)+|[[\]…]/g, "");
  const words = parse(plain, (name) => `$${name}`).map((word) => word.pattern ?? word);
  const end = words.findIndex((word) => typeof word !== "string");
  return end === -1 ? words : words.slice(0, end);
}

async function faultOf(line) {
  try {
    const { entry, argv } = findRoute(COMMANDS, argumentsOf(line.replace("--help --all", "--help")));
    const input = entry ? (await entry.load()).default.input : {};
    const { surplus } = assignTokens(tokenize(argv, input), input);
    return surplus.length > 0 ? `no use for ${surplus}` : undefined;
  } catch (error) {
    return error.message;
  }
}

test("every command line uses only commands and flags that exist", async () => {
  expect(await faultOf("task lnad shop cart")).toBeDefined();
  expect(await faultOf("run goal --chekc true")).toBeDefined();

  const uses = WRITTEN_PAGES.flatMap((page) =>
    PAGES.get(page)
      .flatMap(commandLines)
      .map((line) => ({ page, line })),
  );
  expect(uses.length).toBeGreaterThan(100);

  const judged = await Promise.all(uses.map(async (use) => ({ ...use, fault: await faultOf(use.line) })));
  expect(judged.filter(({ fault }) => fault)).toEqual([]);
});

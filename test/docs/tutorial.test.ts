import { expect, test } from "vitest";
import { blocksOf, isNotRun, TUTORIAL } from "./pages.ts";
import { shell } from "./reader.ts";

const ID = /\b[\da-f]{6,7}\b/g;
const DURATION = /\b(?:\d+m )?\d+(?:\.\d+)?m?s\b/g;

/** These run side by side, and end in any order. */
const CHECKS = /(?:^✓ (?:check|old tests on new code|new tests on old code) \(.*\n)+/gm;

/** Text without what differs between two equal runs. Ids are numbered, so the same id must recur as the same. */
function comparable(text) {
  const ids = [...new Set(text.match(ID))];
  return text
    .replace(ID, (id) => `{id${ids.indexOf(id) + 1}}`)
    .replace(DURATION, "{time}")
    .replace(CHECKS, (lines) => lines.split(/^/m).sort().join(""));
}

/** Without a terminal, a step's start has a line of its own, where a terminal shows a passing spinner. */
const asOnTerminal = (output, home) => output.replace(/^… .*\n/gm, "").replaceAll(home, "~");

test("the tutorial works with the real npm and sandbox, and prints what it shows", async () => {
  const you = shell();
  delete you.env.DESKMOOT_SANDBOX;
  const blocks = blocksOf(TUTORIAL).filter((block) => !isNotRun(block));
  const shown = blocks.filter(({ lang }) => lang === "console").map(({ value }) => value);
  const printed = [];

  for (const { lang, value } of blocks) {
    if (lang !== "console") {
      await you.type(`set -e\n${value}`);
      continue;
    }
    for (const [line, command] of value.matchAll(/^\$ (.+)/gm)) {
      printed.push(line, asOnTerminal(await you.type(`${command} 2>&1`), you.home));
    }
  }

  expect(shown).toHaveLength(3);
  expect(comparable(printed.join("\n"))).toBe(comparable(shown.join("\n")));
});

test("only ids, times and the order of the checks may differ from the page", () => {
  const lines = ["✓ check (a): passed", "✓ old tests on new code (a): passed", "at 72461bb, 72461bb in 1.2s"];
  const differs = (other) => comparable(other.join("\n")) !== comparable(lines.join("\n"));

  expect(differs([lines[1], lines[0], "at 0c1d2e3, 0c1d2e3 in 346ms"])).toBe(false);
  expect(differs(lines.with(0, "✓ check (a): failed"))).toBe(true);
  expect(differs(lines.with(2, "at 72461bb, 0c1d2e3 in 1.2s"))).toBe(true);
  expect(differs(lines.slice(1))).toBe(true);
  expect(differs(lines.toReversed())).toBe(true);
});

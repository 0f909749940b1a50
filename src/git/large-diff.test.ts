import { applyPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { diffInWindows } from "./large-diff.ts";

async function* inPieces(text) {
  const bytes = Buffer.from(text).toString("latin1");
  for (let at = 0; at < bytes.length; at += 7) yield bytes.slice(at, at + 7);
}

const diff = (before, after) => diffInWindows(inPieces(before), inPieces(after), 64);
const numbered = (count) => Array.from({ length: count }, (_, index) => `${index + 1}\n`).join("");

test("edits far apart give short hunks with true line numbers", async () => {
  const before = numbered(1000);
  const after = `${before.replace("\n5\n", "\nfünf\n").replace("\n500\n", "\n")}end`;

  expect(await diff(before, after)).toEqual({
    binary: false,
    added: 2,
    removed: 2,
    hunks: [
      "@@ -2,7 +2,7 @@\n 2\n 3\n 4\n-5\n+fünf\n 6\n 7\n 8\n",
      "@@ -497,7 +497,6 @@\n 497\n 498\n 499\n-500\n 501\n 502\n 503\n",
      "@@ -998,3 +997,4 @@\n 998\n 999\n 1000\n+end\n\\ No newline at end of file\n",
    ].join(""),
  });
});

test("an endless line is counted and not shown, and a NUL makes a file binary", async () => {
  const line = "x".repeat(1000);
  expect(await diff(line, `${line}y`)).toEqual({ binary: false, added: 1, removed: 1 });
  expect(await diff("", line)).toEqual({ binary: false, added: 1, removed: 0 });
  expect(await diff("a\n", "a\0\n")).toEqual({ binary: true, added: 0, removed: 0 });
});

test("the hunks always turn the one text into the other, and the counts are theirs", async () => {
  const line = fc.constantFrom("a\n", "b\n", "\n", "é\n", "longer line\n");
  const lines = fc.array(line, { maxLength: 60, size: "max" }).map((all) => all.join(""));
  const part = fc.oneof(
    lines.map((same) => [same, same]),
    fc.tuple(fc.oneof(line, lines, fc.constant("")), fc.oneof(line, lines, fc.constant(""))),
  );
  const ends = fc.tuple(fc.constantFrom("", "z"), fc.constantFrom("", "z", "y"));

  const property = fc.asyncProperty(fc.array(part, { maxLength: 6 }), ends, async (parts, last) => {
    const [before, after] = [0, 1].map((side) => [...parts, last].map((each) => each[side]).join(""));
    const { hunks, added, removed } = await diff(before, after);

    expect(hunks === "" ? before : applyPatch(before, hunks)).toBe(after);
    expect([added, removed]).toEqual([/^\+/gm, /^-/gm].map((sign) => hunks.match(sign)?.length ?? 0));
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
});

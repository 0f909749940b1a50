import fc from "fast-check";
import { expect, test } from "vitest";
import { HEADINGS, handoverTemplate, parseHandover } from "../../src/desk/seats/handover-text.ts";

const SEAT = "driver.cart@shop";
const HEADER = `HANDOVER ${SEAT} | 2026-10-13T09:15Z | handover-id h2 | supersedes h1`;
const VALID = [HEADER, "Runtime: codex", ...HEADINGS].join("\n");
const SEEDED = { seed: 7, numRuns: 200 };

function faults(text) {
  const { rejections } = parseHandover(text, { seat: SEAT, recorded: "h1" });
  return rejections.map(({ line, code }) => `${line} ${code}`);
}

test.each([
  ["HANDOVER", "Handover", ["1 missing-header"]],
  ["id h2", "id h 2", ["1 missing-header"]],
  [SEAT, "main@shop", ["1 wrong-seat"]],
  ["09:15Z", "09:15:22.640Z", []],
  ["09:15Z", "09:15+02:00", ["1 bad-time"]],
  ["10-13", "02-30", ["1 bad-time"]],
  ["10-13", "13-13", ["1 bad-time"]],
  ["id h2", "id none", ["1 bad-id"]],
  ["id h2", "id h1", ["1 reused-id"]],
  ["supersedes h1", "supersedes none", ["1 wrong-supersedes"]],
  ["Runtime: codex", "Runtime:", ["2 missing-runtime"]],
  [HEADINGS[1], "2. WORK", ["5 missing-section"]],
  [HEADINGS[2], `${HEADINGS[2]}\n${HEADINGS[2]}`, ["6 repeated-section"]],
  [`${HEADINGS[1]}\n${HEADINGS[2]}`, `${HEADINGS[2]}\n${HEADINGS[1]}`, ["4 section-order"]],
  [HEADINGS[3], `${HEADINGS[3]}${"\nx".repeat(144)}\n`, []],
  [HEADINGS[3], `${HEADINGS[3]}${"\nx".repeat(145)}\n`, ["151 too-many-lines"]],
])("edit %# of a valid text", (from, to, expected) => {
  expect(faults(VALID.replace(from, to))).toEqual(expected);
});

test("the template is rejected until each of its blanks is filled in", () => {
  const template = handoverTemplate({ address: SEAT }, "h1");
  expect(faults(template)).toEqual([2, 5, 8, 11, 14].map((line) => `${line} unfilled`));
  expect(faults(`${VALID}\nRun pi --session <session>, which gives a Map<string>.`)).toEqual([]);
});

test("a reference is vague unless an exact name follows it", () => {
  const vague = [
    "the LATEST run",
    "Most  Recent",
    "that PR",
    "those branches are",
    "last commit. 2 tests fail",
  ];
  const exact = [
    "that PR #81",
    "this branch: delivery/cart",
    "same task (shop/a)",
    "this prompt",
    "translatest",
  ];
  expect([...vague, ...exact].filter((line) => faults(`${VALID}\n${line}`).length > 0)).toEqual(vague);
});

test("in any layout, the rejections are exactly the lines that were spoiled", () => {
  const line = fc.constantFrom(
    "",
    "Merge PR #81.",
    "  see this task shop/a",
    "use the newest",
    "in that thread",
  );
  const bodies = fc.array(fc.array(line, { maxLength: 30 }), { minLength: 4, maxLength: 4 });
  const layout = [fc.constantFrom("\n", "\r\n"), fc.constantFrom("", "\uFEFF"), fc.constantFrom("", "\t ")];

  fc.assert(
    fc.property(bodies, ...layout, (sections, newline, mark, indent) => {
      const body = HEADINGS.flatMap((heading, index) => [`${indent}${heading} (cart)`, ...sections[index]]);
      const lines = [HEADER, "Runtime: pi", ...body];
      const spoiled = lines.flatMap((text, index) => (/newest|thread/.test(text) ? index + 1 : []));
      expect(faults(mark + lines.join(newline))).toEqual(
        spoiled.map((number) => `${number} vague-reference`),
      );
    }),
    SEEDED,
  );
});

test("of all choices and orders of the headings, only one passes", () => {
  fc.assert(
    fc.property(fc.shuffledSubarray([...HEADINGS, HEADINGS[0]]), (headings) => {
      const passes = faults([HEADER, "Runtime: pi", ...headings].join("\n")).length === 0;
      expect(passes).toBe(headings.join() === HEADINGS.join());
    }),
    { ...SEEDED, examples: [[[...HEADINGS]]] },
  );
});

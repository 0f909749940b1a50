import fc from "fast-check";
import { expect, test } from "vitest";
import {
  axisTop,
  costSegments,
  daysBetween,
  hasUnknownCost,
  rateOf,
} from "../../../src/apps/dashboard/web/pages/figures/series.ts";

test("a bar sets an estimate apart, a gap in cost is known, and a rate has its count", () => {
  const segments = costSegments("codex", "series-1", { cost_usd: 5, estimated_usd: 2 });
  expect(segments.map(({ label, value }) => [label, value])).toEqual([
    ["codex", 3],
    ["codex (estimate)", 2],
  ]);

  const usages = [
    { unknown: ["cost_usd"] },
    { cost_usd: 1, partial: ["cost_usd"] },
    { cost_usd: 1, unknown: ["input_tokens"] },
  ];
  expect(usages.map(hasUnknownCost)).toEqual([true, true, false]);
  expect([rateOf(2, 3), rateOf(0, 0)]).toEqual(["67% (2 of 3)", "–"]);
  expect(daysBetween("2026-02-27", "2026-03-30")).toBe(31);
});

test("the scale of a count holds its highest bar, and is halved at a whole number", () => {
  const property = fc.property(fc.nat(1_000_000), (highest) => {
    const top = axisTop(highest, 2);
    return top >= highest && top <= Math.max(2, 2 * highest) && top % 2 === 0;
  });
  fc.assert(property, { seed: 8 });
});

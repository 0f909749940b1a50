import fc from "fast-check";
import { expect, test } from "vitest";
import {
  arrange,
  orbit,
  placeHubs,
  searchFor,
  targetAt,
} from "../../../src/apps/dashboard/web/pages/galaxy/layout.ts";

const sizes = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1, maxLength: 25 });
const clustersOf = (list) => list.map((size, index) => ({ key: String(index), size }));
const overlaps = (discs) =>
  discs.some((a, index) => discs.slice(index + 1).some((b) => Math.hypot(a.x - b.x, a.y - b.y) < a.r + b.r));

test("new hubs move no other, a growing hub is given room, and each holds its jobs", () => {
  const property = fc.property(sizes, sizes, fc.nat(500), (first, later, growth) => {
    const before = placeHubs(clustersOf(first), []);
    const after = placeHubs(clustersOf([...first, ...later]), before);
    const grown = placeHubs(clustersOf([first[0] + growth, ...first.slice(1), ...later]), after);

    expect(after.slice(0, first.length)).toEqual(before);
    expect([before, after, grown].map(overlaps)).toEqual([false, false, false]);
    for (const { size, r } of grown) expect(Math.hypot(orbit(size - 1).x, orbit(size - 1).y)).toBeLessThan(r);
  });
  fc.assert(property, { seed: 8, numRuns: 40 });
});

test("from afar, a click on a failed job among 4,000 opens it, and a search finds it", () => {
  const hubs = Array.from({ length: 40 }, (_, hub) => ({
    kind: "workflow",
    id: `w${hub}`,
    name: `w${hub}`,
    jobs: Array.from({ length: 100 }, (_, rank) => ({
      id: `${hub}.${rank}`,
      name: "build",
      ...(hub % 3 === 0 && rank === 99 - 2 * hub
        ? { state: "failed", agent: "codex", error: "No space left" }
        : { state: "done" }),
    })),
  }));
  const sky = arrange(hubs, []);
  const failed = sky.flatMap(({ stars }) => stars).filter(({ job }) => job.state === "failed");
  expect(failed).toHaveLength(14);

  const zoom = 0.12;
  for (const passes of ["", "FAILED", "codex", "space left"].map(searchFor)) {
    for (const star of failed) {
      const nearMiss = { x: star.x + 2 / zoom, y: star.y - 2 / zoom };
      expect(targetAt(sky, nearMiss, zoom, passes).star).toBe(star);
    }
  }
  expect(targetAt(sky, sky[1], 1, searchFor("failed"))).toBeUndefined();
});

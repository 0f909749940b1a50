import fc from "fast-check";
import { expect, test } from "vitest";
import { orbit, placeHubs } from "../../../src/apps/dashboard/web/pages/galaxy/layout.ts";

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

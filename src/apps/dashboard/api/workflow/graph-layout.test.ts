import fc from "fast-check";
import { expect, test } from "vitest";
import { layOutStages } from "./graph-layout.ts";

const NAMES = ["constructor", "__proto__", ..."abcdefghij"];

const graphs = fc
  .array(fc.uniqueArray(fc.nat(11), { maxLength: 3 }), { minLength: 1, maxLength: 12 })
  .map((all) =>
    all.map((needs, index) => ({
      name: NAMES[index],
      needs: needs.filter((need) => need < index).map((need) => NAMES[need]),
    })),
  );

test("boxes never overlap, and each need is an arrow that runs to the right within the drawing", () => {
  const property = fc.property(graphs, (stages) => {
    const { width, height, box, corners, arrows } = layOutStages(stages);

    for (const corner of corners) {
      const near = corners.filter(
        ({ x, y }) => Math.abs(x - corner.x) < box.width && Math.abs(y - corner.y) < box.height,
      );
      expect(near).toEqual([corner]);
    }

    expect(arrows).toHaveLength(stages.flatMap(({ needs }) => needs).length);
    for (const points of arrows) {
      expect(points).toEqual(points.toSorted((a, b) => a.x - b.x));
      expect(points.filter(({ x, y }) => x < 0 || y < 0 || x > width || y > height)).toEqual([]);
    }
  });
  fc.assert(property, { seed: 8, numRuns: 30 });
});

test.each([[[]], [["plan"]]])(
  "stages side by side that need %j keep the file's order and their whole names",
  (needs) => {
    const names = Array.from({ length: 40 }, (_, index) => `migrate-the-billing-service-in-region-${index}`);
    const parts = names.map((name) => ({ name, needs }));
    const { corners, box } = layOutStages([
      { name: "plan", needs: [] },
      ...parts,
      { name: "join", needs: names },
    ]);

    const tops = corners.slice(1, -1).map(({ y }) => y);
    expect(tops).toEqual(tops.toSorted((a, b) => a - b));
    expect(box).toEqual({ width: 282, height: 78 });
  },
);

test("a graph with too many arrows is not laid out, however few its stages", () => {
  const names = Array.from({ length: 20 }, (_, index) => `stage-${index}`);
  expect(layOutStages(names.map((name, index) => ({ name, needs: names.slice(0, index) })))).toBeNull();
});

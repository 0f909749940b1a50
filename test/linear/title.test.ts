import { dump } from "js-yaml";
import { expect, test } from "vitest";
import { planProjection } from "../../src/services/linear/plan.ts";
import { Store } from "../../src/store/store.ts";
import { scratch } from "../support/scratch.ts";

const CONFIG = {
  routing: { states: { todo: "to-do" } },
  allow: { projects: ["shop"], fields: ["title", "status"] },
};

test("a title is cut to Linear's 255 units, and never within a character", () => {
  const world = scratch();
  function sent(title) {
    const task = { title, status: "todo", coordinator: "main@shop", done_when: [] };
    world.write({ [`${world.desk}/work/shop/tasks/long.yaml`]: dump(task) });
    return planProjection(new Store(world.desk), CONFIG, { task: { project: "shop", id: "long" } }).sends
      .title;
  }

  expect(sent("a".repeat(255))).toBe("a".repeat(255));
  expect(sent("a".repeat(256))).toBe(`${"a".repeat(254)}…`);
  expect(sent(`a${"🙂".repeat(200)}`)).toBe(`a${"🙂".repeat(126)}…`);
});

import { dump } from "js-yaml";
import { expect, test } from "vitest";
import { planProjection } from "../../../src/integrations/linear/outgoing.ts";
import { Store } from "../../../src/store/store.ts";
import { scratch } from "../../support/scratch.ts";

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

test("a long body is cut, says so, and still ends with its marker", () => {
  const world = scratch();
  const task = {
    title: "Long",
    body: "a".repeat(300_000),
    status: "todo",
    coordinator: "main@shop",
    done_when: [],
  };
  world.write({ [`${world.desk}/work/shop/tasks/long.yaml`]: dump(task) });
  const config = { ...CONFIG, allow: { projects: ["shop"], fields: ["title", "status", "body"] } };

  const { sends } = planProjection(new Store(world.desk), config, { task: { project: "shop", id: "long" } });
  expect(sends.description.length).toBeLessThan(250_000);
  expect(sends.description.slice(-150)).toMatch(/a…\n\nThis text was cut\..*\n\n<!-- .*shop\/long -->$/);
});

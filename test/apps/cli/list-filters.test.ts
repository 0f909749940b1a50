import { join } from "node:path";
import { expect, test } from "vitest";
import { inProcess } from "../../support/in-process.ts";
import { deskWithTasks } from "./tasks.ts";

test("a filter that names no seat, task or agent is refused, and one that matches nothing is not", async () => {
  const world = deskWithTasks({ "shop/pay": { coordinator: "lead@shop" } });
  world.agents({ echo: "cat" });
  const call = inProcess(world);
  world.write({
    [join(world.desk, "work/shop/seats/driver.cart/seat.yaml")]:
      "address: driver.cart@shop\nrole: driver\nproject: shop\nbranch: cart\nworktree: /nowhere\n",
  });

  expect((await call("task list --assignee driver.crat@shop")).error).toMatchObject({
    code: "not-found",
    hint: "Did you mean driver.cart@shop?",
  });
  for (const line of [
    "task list --coordinator main@shpo",
    "thread list --task shop/pya",
    "memory list --agent ecko",
  ]) {
    expect(await call(line), line).toMatchObject({ status: 1 });
  }
  for (const line of [
    "task list --assignee driver.cart@shop",
    "task list --coordinator main@shop",
    "task list --coordinator operator@desk",
    "thread list --task shop/pay",
    "memory list --agent echo",
  ]) {
    expect(await call(line), line).toEqual({ status: 0, output: [] });
  }
  expect((await call("task list --coordinator lead@shop")).output).toHaveLength(1);
});

test("a label that no job has lists nothing, and says which was likely meant", async () => {
  const world = deskWithTasks({});
  await inProcess(world)("board add Tidy --workflow release");

  expect(await world.cli("board list --workflow relaese")).toMatchObject({
    status: 0,
    stdout: "No job of the board matches.\n",
    stderr: "No job has the label relaese. Did you mean release?\n",
  });
});

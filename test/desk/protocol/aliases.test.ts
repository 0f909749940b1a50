import { join } from "node:path";
import { expect, test } from "vitest";
import { CART, MAIN, shop } from "./shop.ts";

const [OLD, PAY] = ["driver.basket@shop", "coordinator.pay@shop"];

test("records that name a seat by an alias belong to that seat, and keep their words", async () => {
  const world = await shop();
  await world.must("spawn shop coordinator pay");
  await world.addTask("totals", `--assignee ${CART}`);
  const thread = await world.must(`thread start --with ${MAIN},${CART} --subject Totals`);

  const edit = (file, change) =>
    world.write({ [join(world.desk, file)]: change(world.read(join(world.desk, file))) });
  const older = (text) => text.replaceAll(CART, OLD).replaceAll(MAIN, "lead@shop");
  edit("work/shop/tasks/totals.yaml", older);
  edit(`threads/${thread.id}/thread.yaml`, older);
  edit(
    "desk.yaml",
    (text) => `${text}aliases: { ${OLD}: ${CART}, lead@shop: ${MAIN}, a@b: b@b, b@b: a@b }\n`,
  );

  expect(await world.must(`open ${CART}`)).toMatchObject({
    assigned: [{ id: "totals" }],
    threads: [{ id: thread.id }],
    next: { command: `deskmoot task start shop/totals --by ${CART}` },
  });
  expect(await world.must(`task list --assignee ${OLD} --coordinator ${MAIN}`)).toHaveLength(1);

  await world.must(`task start shop totals --by ${OLD}`);
  await world.must(`post ${thread.id} --from ${CART} --body Begun.`);
  expect(world.task("totals")).toMatchObject({
    status: "in_progress",
    assignee: OLD,
    coordinator: "lead@shop",
  });

  const transfer = `task transfer shop totals --to ${PAY} --reason Payment --by ${MAIN}`;
  expect((await world.refused(transfer)).code).toBe("unauthorized");
});

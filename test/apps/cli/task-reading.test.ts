import { load } from "js-yaml";
import { expect, test } from "vitest";
import { scratch } from "../../support/scratch.ts";
import { deskWithTasks } from "./tasks.ts";

test("task list shows proof, waits and blockers, and goes on past a broken file", async () => {
  const { cli } = deskWithTasks({
    "blog/feed": { title: "Add a\nfeed", depends_on: ["cart"] },
    "shop/broken": "title: [",
    "shop/cart": { status: "superseded" },
    "shop/pay": {
      status: "in_progress",
      assignee: "driver.pay@shop",
      done_when: [{ text: "Cards work", proof: "run 7" }, { text: "Refunds work" }],
      blocker: "No sandbox key",
    },
    "shop/ship": { depends_on: ["cart", "pay", "gone"] },
  });

  const shop = await cli("task list shop");
  expect(shop.status).toBe(0);
  expect(shop.stdout).toBe(
    "cart  superseded  proof:0/1  cart\n" +
      "pay  in_progress  proof:1/2  pay  blocked:No sandbox key\n" +
      "ship  todo  proof:0/1  ship  waiting:pay,gone\n",
  );
  expect(shop.stderr).toMatch(
    /^warning: Left out work\/shop\/tasks\/broken\.yaml:\d+: This is not valid YAML/,
  );

  expect((await cli("task list --coordinator main@blog")).stdout).toBe(
    "blog/feed  todo  proof:0/1  Add a feed  waiting:cart\n",
  );
  expect((await cli("task list --assignee driver.pay@shop --json")).json).toMatchObject([
    { project: "shop", id: "pay", blocker: "No sandbox key", waiting: [] },
  ]);
  expect((await cli("task list shpo --json")).json.error.message).toBe("There is no project shpo.");
});

test("task open prints the record, unknown fields too, and offers a near name", async () => {
  const stored = "{title: Pay,status: todo,coordinator: main@shop,done_when: [{text: no}],phase: two}";
  const { cli } = deskWithTasks({ "shop/payment": stored });

  expect(load((await cli("task open shop payment")).stdout)).toEqual(load(stored));
  expect((await cli("task open shop/payment --json")).json).toEqual({
    ...load(stored),
    project: "shop",
    id: "payment",
  });
  expect(await cli("task open shop paymnt")).toEqual({
    status: 1,
    stdout: "",
    stderr: "error: There is no task shop/paymnt.\nhint: Did you mean shop/payment?\n",
  });
});

test("reading creates no Desk, and a named Desk must exist", async () => {
  const { cli, exists, desk } = scratch();

  expect((await cli("task list --json")).json).toEqual([]);
  expect((await cli("task open shop pay --json")).json.error.code).toBe("no-desk");
  expect((await cli("task list --root typo --json")).json.error.code).toBe("no-desk");
  expect(exists(desk)).toBe(false);
});

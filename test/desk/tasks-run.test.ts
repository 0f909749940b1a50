import { join } from "node:path";
import { expect, test } from "vitest";
import { FIX, refused } from "../features/run/scripted-shop.ts";
import { CART, MAIN, NATIVE, staffedShop } from "./tasks-shop.ts";

const STREAM = "coordinator.web@shop";
const run = (shop, task, ...flags) => shop.again({ project: "shop", task }, ...flags);

test("tasks made by hand are picked up, and land on their governed branch", async () => {
  const shop = staffedShop();
  const stream = shop.seat("coordinator.web", "integration/web");
  await shop.add("staffed", `--assignee ${CART}`, STREAM);
  await shop.task("block", `staffed --by ${STREAM} --reason Later`);
  const { error } = await shop.land({ project: "shop", task: "staffed" });
  expect(error.hint).toBe(`deskmoot task unblock shop/staffed --by ${STREAM}`);

  await shop.task("unblock", `staffed --by ${STREAM}`);
  expect(await run(shop, "staffed", "--merge")).toMatchObject({
    outcome: "merged",
    target: "integration/web",
  });
  expect([stream.read("limit.txt"), shop.repo.read("limit.txt")]).toEqual(["fixed\n", "fine\n"]);

  await shop.add("open");
  expect(await run(shop, "open")).toMatchObject({ outcome: "ready", branch: "delivery/open" });
});

test("a run keeps out of a seat with a live agent, but not one with a person's shell", async () => {
  const shop = staffedShop();
  shop.write({ claude: "#!/bin/sh\necho up\nsleep 600\n" });
  await shop.add("a", `--assignee ${CART}`);
  const before = shop.stored("a");

  async function expectRefusedWith(options) {
    const agent = shop.spawn([join(shop.root, "claude")], options);
    await shop.waitFor(() => agent.stdout, "the agent to start");
    expect(await run(shop, "a")).toMatchObject(refused("live-agent"));
    process.kill(-agent.pid, "SIGKILL");
    await agent.finished;
  }
  await expectRefusedWith({ cwd: shop.cart.path });
  shop.amendCart(NATIVE);
  await expectRefusedWith({
    cwd: shop.home,
    env: { ATDD_WORKFLOW_SEAT: CART, ATDD_WORKFLOW_ROOT: shop.desk },
  });
  expect(shop.stored("a")).toBe(before);

  shop.spawn(["sh", "-c", "sleep 600; :"], { cwd: shop.cart.path, env: { ATDD_WORKFLOW_SEAT: CART } });
  expect(await run(shop, "a")).toMatchObject({ outcome: "ready" });

  const late = shop.spawn([join(shop.root, "claude")], { cwd: shop.cart.path });
  await shop.waitFor(() => late.stdout, "the agent to start");
  expect(await shop.land({ project: "shop", task: "a" })).toMatchObject({ outcome: "merged" });
  expect(shop.cart.exists("limit.txt")).toBe(true);
});

test("of two runs in one seat, only one begins", async () => {
  const shop = staffedShop();
  await Promise.all(["a", "b"].map((id) => shop.add(id, `--assignee ${CART}`, MAIN)));
  shop.next("coder", `while [ ! -f '${shop.root}/go' ]; do sleep 0.1; done; ${FIX}`);

  const runs = [run(shop, "a"), run(shop, "b")];
  expect(await Promise.race(runs)).toMatchObject(refused("running"));
  shop.write({ go: "" });
  expect((await Promise.all(runs)).map(({ exit }) => exit).sort()).toEqual([0, 1]);
});

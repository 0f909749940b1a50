import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CART, MAIN, NATIVE, staffedShop } from "./tasks-shop.ts";

test("a task is staffed only by living seats of its project, and added once", async () => {
  const shop = staffedShop();
  expect(await shop.add("a", `--assignee ${CART}`, "boss@shop")).toMatchObject({
    coordinator: MAIN,
    governed_base: { coordinator: MAIN, branch: "main", commit: shop.repo.git("rev-parse", "HEAD") },
  });
  expect(await shop.add("a")).toBe("exists");
  expect(await shop.add("b", "", "nobody@shop")).toBe("not-found");

  shop.amendCart({ project: "till" });
  expect(await shop.add("b", `--assignee ${CART}`)).toBe("other-project");
  shop.amendCart({ project: "shop", retired: { task: "shop/x", completed_at: "now", summary: "Done" } });
  expect(await shop.add("b", `--assignee ${CART}`)).toBe("retired");
});

test("dependencies must exist and form no cycle, and decide what is ready", async () => {
  const shop = staffedShop();
  const ready = async () => (await shop.task("list", "--ready --coordinator boss@shop")).map(({ id }) => id);
  await Promise.all([shop.add("a"), shop.add("b")]);
  expect(await shop.add("c", "--depends-on a,gone")).toBe("not-found");

  const race = [shop.task("amend", "a --depends-on b"), shop.task("amend", "b --depends-on shop/a")];
  const results = await Promise.all(race);
  expect(results.filter((result) => result === "dependency-cycle")).toHaveLength(1);

  const [waiter, first] = results[0].id ? ["a", "b"] : ["b", "a"];
  expect(await ready()).toEqual([first]);
  await shop.task("import", `${first} --proof 'PR 81'`);
  expect(await ready()).toEqual([waiter]);
  expect(await shop.task("list", "--status done")).toMatchObject([{ id: first }]);
  expect(await shop.task("amend", `${waiter} --depends-on=`)).not.toHaveProperty("depends_on");
});

test("a command proves a criterion only if it passes on a clean commit", async () => {
  const shop = staffedShop();
  await shop.add("a", `--assignee ${CART}`);
  await shop.task("start", `a --by ${CART}`);
  const env = { ATDD_WORKFLOW_SEAT: CART, ATDD_WORKFLOW_ROOT: shop.desk };
  const prove = (command) => shop.task("prove", `a --item 1 --run '${command}'`, { env });
  const before = shop.stored("a");

  expect(await prove("exit 3")).toBe("red-check");
  expect(await prove("git commit --allow-empty -m Late")).toBe("moved");
  expect(await prove("echo patched > limit.txt")).toBe("uncommitted");
  expect(await prove("git checkout limit.txt")).toBe("uncommitted");
  expect(shop.stored("a")).toBe(before);

  const commit = shop.cart.commit({});
  const command = "grep patched limit.txt && ! env | grep ATDD_";
  expect((await prove(command)).done_when).toMatchObject([{ run: { command, commit, exit_status: 0 } }]);
  expect((await shop.task("prove", "a --item 1 --proof PR", { env })).done_when).toEqual([
    { text: "Works", proof: "PR" },
  ]);
});

test("a dispatch needs a native queue, outlasts an interruption, and is chased once", async () => {
  const shop = staffedShop();
  const assign = (priority) =>
    shop.task(
      "assign",
      `a --assignee ${CART} --by ${MAIN} --immediate --priority ${priority} --mutation-boundary src`,
    );
  const observe = () => shop.task("observe-assignment", `a --by ${MAIN}`);
  const threads = join(shop.desk, "threads");
  await shop.add("a");

  const before = shop.stored("a");
  expect(await assign("high")).toBe("no-native-queue");
  expect(await observe()).toBe("no-dispatch");
  expect([shop.stored("a"), shop.exists(threads)]).toEqual([before, false]);

  // A file in the folder's place stops the command just after it has written the task.
  shop.amendCart(NATIVE);
  shop.write({ [threads]: "" });
  expect(await assign("high")).toBeTypeOf("string");
  expect(shop.stored("a")).toContain("unsent: true");
  shop.write({ [threads]: null });
  expect(await assign("low")).toBe("already-assigned");

  const { thread, message, unsent } = (await assign("high")).immediate_dispatch;
  expect([readdirSync(threads), unsent]).toEqual([[thread], undefined]);
  expect(shop.read(join(threads, thread, `${message}.yaml`))).toMatch(
    /high[\s\S]*src[\s\S]*task start shop\/a --by/,
  );
  expect(await assign("high")).toBe("already-assigned");

  expect(await shop.task("observe-assignment", `a --by ${CART}`)).toBe("not-allowed");
  const first = await observe();
  expect([first.alert, await observe()]).toEqual(["missing_acknowledgement", first]);
  await shop.task("acknowledge", `a --dispatch ${message} --by ${CART}`);
  expect(await observe()).toMatchObject({ alert: "missing_start" });
  expect(readdirSync(join(threads, thread)).filter((name) => name.startsWith("M-"))).toHaveLength(3);
});

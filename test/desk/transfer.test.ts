import fc from "fast-check";
import { expect, test } from "vitest";
import { parseAuthorization, TRANSFER_SCHEMA } from "../../src/desk/mail/authorization-schema.ts";
import { MAIN, staffedShop } from "./staffed-shop.ts";

const [CART, PAY] = ["coordinator.cart@shop", "coordinator.pay@shop"];
const move = (to, by, more = "") => `task transfer shop fix --to ${to} --reason Tidy --by ${by} ${more}`;
const tuple = (fields) => ({
  schema: TRANSFER_SCHEMA,
  project: "shop",
  task: "fix",
  from: MAIN,
  to: PAY,
  reason: "Tidy",
  exact_head: { branch: "integration/pay", commit: "a".repeat(40) },
  ...fields,
});

test("a coordinator hands a task on, with its provenance, and nothing else moves", async () => {
  const shop = staffedShop();
  shop.coordinator("cart");
  shop.coordinator("pay.card");
  shop.seat("coordinator", { role: "coordinator", worktree: shop.repo.path, branch: "main" });
  const commit = shop.coordinator("pay").commit({ "pay.txt": "" });
  const tree = shop.driver("fix", { coordinator: CART, status: "in_progress", phase: "green" });

  await shop.refused(move(PAY, PAY), "not-allowed");
  await shop.refused(move(CART, CART), "same-coordinator");
  await shop.refused(move("coordinator@shop", CART), "generic-lineage");
  await shop.refused(move("coordinator.pay.card@shop", CART), "nested-lineage");
  await shop.refused(move(PAY, CART), "lineage");

  tree.git("merge", "integration/pay");
  const [seat, refs] = [shop.get("seats/driver.fix/seat.yaml"), shop.repo.git("show-ref")];
  expect(await shop.ok(move(PAY, CART))).toBe(`fix  coordinator transferred  ${CART} -> ${PAY}`);
  const exact_head = { branch: "integration/pay", commit };
  expect(shop.get("tasks/fix.yaml")).toMatchObject({
    coordinator: PAY,
    phase: "green",
    done_when: [{ proof: "CI run 7" }],
    governed_base: { coordinator: PAY, ...exact_head },
    coordinator_transfers: [
      { from: CART, to: PAY, reason: "Tidy", exact_head, effective_at: expect.anything() },
    ],
  });
  expect([shop.get("seats/driver.fix/seat.yaml"), shop.repo.git("show-ref")]).toEqual([seat, refs]);

  await shop.ok(move(CART, PAY));
  const { json } = await shop.cli(`seat retire ${PAY} --by ${MAIN} --json`);
  expect(json.error.code, "having handed its task on, it needs only to merge").toBe("unmerged");
  await shop.refused(move(PAY, CART), "duplicate-transfer");

  const task = shop.get("tasks/fix.yaml");
  const edits = [{ coordinator: PAY }, { governed_base: { ...task.governed_base, commit } }];
  for (const edited of edits.map((edit) => ({ ...task, ...edit }))) {
    shop.task("fix", edited);
    await shop.refused(move(MAIN, edited.coordinator), "rewritten");
  }
  shop.task("fix", { ...task, status: "done" });
  await shop.refused(move(MAIN, CART), "finished");
  shop.task("fix", { ...task, assignee: PAY });
  await shop.refused(move(MAIN, CART), "no-driver");
});

test("main transfers only on the operator's exact word, and only once", async () => {
  const shop = staffedShop();
  const exact_head = { branch: "integration/pay", commit: shop.coordinator("pay").git("rev-parse", "HEAD") };
  shop.driver("fix", { status: "review" });
  const thread = await shop.ok(`thread start --with operator@desk,${MAIN},${PAY} --subject Transfer`);
  const post = (to, fields) =>
    shop.ok([
      ...["post", thread, "--from", "operator@desk", "--to", to, "--body", "Go ahead."],
      ...["--task-transfer-authorization", JSON.stringify(tuple({ exact_head, ...fields }))],
    ]);
  const using = (id) => move(PAY, MAIN, `--authorization ${id}`);

  await shop.refused(move(PAY, MAIN), "unauthorized");
  await shop.refused(using(await shop.ok(`post ${thread} --from ${MAIN} --body Yes`)), "unauthorized");
  await shop.refused(using(await post(PAY, {})), "unauthorized");
  const other = await post(MAIN, { reason: "Other", exact_head: tuple({}).exact_head });
  expect((await shop.refused(using(other), "unauthorized")).message).toContain("reason, exact_head");

  const authorization = await post("all", {});
  await shop.ok(using(authorization));
  expect(shop.get("tasks/fix.yaml").coordinator_transfers).toMatchObject([{ authorization }]);
  await shop.ok(move(MAIN, PAY));
  await shop.refused(using(authorization), "duplicate-transfer");
});

test("an authorization is the exact tuple and nothing else", () => {
  expect(parseAuthorization(JSON.stringify(tuple({})))).toEqual(tuple({}));
  expect(() => parseAuthorization("{")).toThrow("not JSON");
  expect(() => parseAuthorization(JSON.stringify(tuple({ also: 1 })))).toThrow("unknown field also");

  const wrong = fc.oneof(fc.constantFrom(undefined, null, "", " ", {}), fc.integer(), fc.array(fc.string()));
  const spoilt = fc.property(fc.constantFrom(...Object.keys(tuple({}))), wrong, (key, value) => {
    expect(() => parseAuthorization(JSON.stringify(tuple({ [key]: value })))).toThrow("no authorization");
  });
  fc.assert(spoilt, { seed: 1 });
});

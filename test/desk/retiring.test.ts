import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { leaseWorktree } from "../../src/engine/workspaces/occupancy.ts";
import { Store } from "../../src/store/store.ts";
import { scriptedShop } from "../features/run/scripted-shop.ts";
import { MAIN, staffedShop } from "./staffed-shop.ts";

const retire = (local, by = MAIN) => `seat retire ${local}@shop --by ${by}`;
const finish = (id) => `task done shop ${id} --by ${MAIN} --retire-assignee`;

test("a driver goes only when its tasks are finished and its worktree is idle, clean and merged", async () => {
  const shop = staffedShop({ policy: { teardown: 'pwd >> "$HOME/torn"; exit 3' } });
  const tree = shop.driver("cart", { status: "review" });
  tree.commit({ "cart.txt": "cart\n" });
  shop.task("more", { assignee: "driver.cart@shop", status: "todo" });

  await shop.refused("task done shop cart --by driver.cart@shop", "not-allowed");
  await shop.refused(finish("cart"), "unfinished-tasks");
  shop.write({ [join(shop.desk, "work/shop/tasks/more.yaml")]: "title: [" });
  await shop.refused(finish("cart"), "invalid-record");
  shop.task("more", { assignee: "driver.cart@shop", status: "superseded" });
  await shop.refused(retire("driver.cart"), "unfinished-tasks");
  await shop.refused(finish("cart"), "unmerged");
  expect(shop.get("seats/driver.cart/checkpoint.yaml").status).toBe("blocked");

  shop.repo.git("merge", "delivery/cart");
  tree.write({ "notes.txt": "mine" });
  await shop.refused(finish("cart"), "dirty");
  tree.git("switch", "--detach");
  tree.commit({});
  await shop.refused(finish("cart"), "unmerged");
  tree.git("switch", "delivery/cart");

  const lease = await leaseWorktree(new Store(shop.desk), tree.path, new AbortController().signal);
  await shop.refused(finish("cart"), "running");
  lease.release();
  shop.repo.git("worktree", "lock", tree.path);
  await shop.refused(finish("cart"), "worktree-kept");
  shop.repo.git("worktree", "unlock", tree.path);
  expect(shop.exists("home/torn")).toBe(false);

  shop.repo.write({ ".git/info/exclude": "ideas.md\n" });
  tree.write({ "ideas.md": "by hand" });
  const retired = await shop.cli(finish("cart"));
  expect(retired).toMatchObject({ stdout: "cart  done\n", stderr: expect.stringContaining("exited 3") });
  const [, copy] = /Copies are in (.*left-out\/[\w-]+)/.exec(retired.stderr);
  expect(shop.read(join(copy, "ideas.md"))).toBe("by hand");
  expect(shop.read("home/torn")).toBe(`${tree.path}\n`);
  expect([shop.exists(tree.path), shop.repo.git("branch", "--list", "delivery/*")]).toEqual([false, ""]);
  expect(shop.get("seats/driver.cart/seat.yaml").retired.task).toBe("shop/cart");
  expect(shop.get("seats/driver.cart/checkpoint.yaml")).toMatchObject({
    status: "complete",
    references: ["task:shop/cart"],
  });
  await shop.refused(retire("driver.cart"), "retired");
  await shop.refused(finish("cart"), "wrong-status");
});

test("squash and rebase merges count after the target has moved on, and a part of the work does not", async () => {
  const shop = staffedShop();
  const squashed = shop.driver("squash");
  squashed.commit({ "price.txt": "2\n" });
  squashed.commit({ "price.txt": "3\n" });
  const rebased = shop.driver("rebase");
  const first = rebased.commit({ "a.txt": "a\n" });
  const second = rebased.commit({ "b.txt": "b\n" });

  shop.repo.commit({ "other.txt": "" });
  shop.repo.git("merge", "--squash", "delivery/squash");
  shop.repo.commit({});
  shop.repo.git("cherry-pick", first);
  await shop.refused(retire("driver.rebase"), "unmerged");
  shop.repo.git("cherry-pick", second);
  shop.repo.commit({ "price.txt": "4\n", "a.txt": "rewritten\n", "b.txt": null });

  expect(await shop.ok(retire("driver.squash"))).toBe("driver.squash@shop  retired");
  await shop.ok(retire("driver.rebase"));
  expect([shop.exists(squashed.path), shop.exists(rebased.path)]).toEqual([false, false]);
  expect(shop.repo.git("rev-parse", "delivery/rebase")).toBe(second);
});

test("who may retire whom, and seats that have no worktree to remove", async () => {
  const shop = staffedShop();
  const lead = "coordinator.pay@shop";
  const stream = shop.coordinator("pay");
  await shop.refused(retire("coordinator.pay"), "no-tasks");
  const tree = shop.driver("card", { coordinator: lead });
  const unmerged = tree.commit({ "card.txt": "" });

  await shop.refused(retire("main"), "not-retirable");
  await shop.refused(retire("driver.card", "driver.card@shop"), "not-allowed");
  await shop.refused(retire("coordinator.pay", lead), "not-allowed");
  shop.write({ [tree.path]: null });
  await shop.refused(retire("driver.card", lead), "worktree-missing");
  shop.repo.git("worktree", "prune");
  await shop.ok(retire("driver.card", lead));
  expect([shop.exists(tree.path), shop.repo.git("rev-parse", "delivery/card")]).toEqual([false, unmerged]);

  shop.task("open", { coordinator: lead, status: "todo" });
  await shop.refused(retire("coordinator.pay"), "unfinished-tasks");
  shop.task("open", { coordinator: "coordinator@shop", assignee: "driver.home@shop" });
  await shop.ok(retire("coordinator.pay"));
  expect(shop.exists(stream.path)).toBe(false);

  shop.seat("coordinator", { role: "coordinator", worktree: shop.repo.path, branch: "main" });
  shop.seat("driver.home", { role: "driver", worktree: shop.repo.path, branch: "main" });
  shop.repo.write({ "draft.txt": "mine" });
  await shop.refused(retire("driver.home"), "worktree-kept");
  await shop.ok(retire("coordinator"));
  expect(shop.repo.read("draft.txt")).toBe("mine");
});

test("a retirement that was killed at any step is finished by repeating it", async () => {
  const teardown =
    '[ -f "$HOME/begun" ] || { : > "$HOME/begun"; until [ -f "$HOME/go" ]; do sleep 0.05; done; }';
  const shop = staffedShop({ policy: { teardown } });
  const tree = shop.driver("cart", { status: "review" });
  const killed = shop.start(finish("cart"));
  await shop.waitFor(() => shop.exists("home/begun"), "the teardown to begin");
  killed.child.kill("SIGKILL");
  shop.write({ "home/go": "" });
  await shop.ok(finish("cart"));

  // As a kill leaves it between the task's record and the seat's.
  shop.seat("driver.cart", { role: "driver", worktree: tree.path, branch: "delivery/cart" });
  await shop.ok(finish("cart"));
  expect(shop.get("seats/driver.cart/seat.yaml").retired).toBeDefined();

  // And in the middle of the removal.
  const half = shop.driver("half");
  writeFileSync(join(shop.repo.path, ".git/worktrees/half/locked"), "deskmoot: unfinished");
  half.write({ "price.txt": null });
  await shop.ok(retire("driver.half"));
  expect(shop.exists(half.path)).toBe(false);
  expect(shop.repo.git("branch", "--list", "delivery/half")).toBe("");
});

test("the seat of a task that a run landed can be retired", async () => {
  const shop = scriptedShop();
  const run = await shop.run("--merge");
  expect(await shop.json(["seat", "retire", shop.task(run).assignee, "--by", MAIN])).toMatchObject({
    exit: 0,
    retired: { task: `shop/${run.task}` },
  });
});

test("ATDD Bun comes from the primary checkout, its source or PATH, and never from the seat", async () => {
  const shop = staffedShop({ files: { "atdd-bun.yaml": "worktrees: { enabled: true }\n" } });
  const standIn = (name) => `#!/bin/sh\necho "${name} $* in $PWD"; git worktree remove "$PWD"\n`;

  async function summaryFor(name) {
    const tree = shop.driver(name);
    tree.write({ "node_modules/.bin/atdd-bun": standIn("seat"), "node_modules/.bin/bun": standIn("seat") });
    await shop.ok(retire(`driver.${name}`), { env: { PATH: `${tree.path}/node_modules/.bin:${shop.bin}` } });
    return shop.get(`seats/driver.${name}/seat.yaml`).retired.summary.replaceAll(shop.root, "");
  }

  shop.write({ "bin/atdd-bun": standIn("path"), "bin/bun": standIn("bun") });
  expect(await summaryFor("a")).toBe("path worktree finish --delete-branch in /trees/a");
  shop.repo.commit({ "package.json": '{"name": "@afokapu/atdd-bun"}' });
  expect(await summaryFor("b")).toBe("bun /shop/src/cli.ts worktree finish --delete-branch in /trees/b");
  shop.repo.write({ "node_modules/.bin/atdd-bun": standIn("primary") });
  expect(await summaryFor("c")).toBe("primary worktree finish --delete-branch in /trees/c");

  shop.repo.write({ "node_modules/.bin/atdd-bun": "#!/bin/sh\necho 'outside the root' >&2; exit 1\n" });
  const kept = shop.driver("d", { status: "review" });
  expect((await shop.refused(finish("d"), "finish-refused")).message).toContain("outside the root");
  expect(shop.exists(kept.path)).toBe(true);
});

test("under the workflow profile, done needs the last review to approve the clean worktree's commit", async () => {
  const shop = staffedShop({ files: { "atdd-bun.yaml": "\uFEFFprofiles: [coder, workflow]\r\n" } });
  const tree = shop.driver("cart", { status: "review" });
  const done = `task done shop cart --by ${MAIN}`;
  const reviews = (...decisions) =>
    shop.put("work/shop/tasks/cart.reviews.yaml", {
      task: "shop/cart",
      attempts: decisions.map((decision, index) => ({
        id: `R-${index}`,
        status: "complete",
        created_at: "2026-01-01T00:00:00Z",
        delivery_head: tree.git("rev-parse", "HEAD"),
        reviewer: { address: "reviewer.cart@shop", model: "pi" },
        input: { task: shop.get("tasks/cart.yaml") },
        result: { decision, rationale: "Seen." },
      })),
    });

  await shop.refused(done, "unreviewed");
  reviews("APPROVE", "RETURN");
  await shop.refused(done, "not-approved");
  reviews("RETURN", "APPROVE");
  tree.write({ "atdd-bun.yaml": "profiles: []\n" });
  await shop.refused(done, "dirty");
  tree.commit({});
  await shop.refused(done, "stale-approval");
  reviews("APPROVE");
  await shop.ok("task amend shop cart --body 'Round up.'");
  await shop.refused(done, "stale-approval");
  reviews("APPROVE");
  expect(await shop.ok(done)).toBe("cart  done");
  expect(shop.exists(tree.path)).toBe(true);
});

import { expect, test } from "vitest";
import { readReviews } from "../../../src/desk/tasks/reviews.ts";
import { Store } from "../../../src/store/store.ts";
import { CHECK, scriptedShop } from "../../features/run/scripted-shop.ts";
import { slowTest } from "../../support/size.ts";
import { piShop } from "../pi/shop.ts";
import { standInJev } from "./stand-in.ts";

async function shopWithJev() {
  const shop = scriptedShop({ agents: ["big", "middle", "small"], files: { ".gitignore": "notes.md\n" } });
  const jev = await standInJev(shop);
  jev.answer({ model: "small" });
  return { shop, jev };
}

function reviewOf(shop, { task }) {
  return readReviews(new Store(shop.desk), "shop", task).at(-1);
}

slowTest("a run takes the driver that Jev is sure of, and else the strongest", async () => {
  const { shop, jev } = await shopWithJev();

  const chosen = await shop.run("--reviewer", "middle");
  expect(chosen).toMatchObject({ outcome: "ready", choice: { agent: "small", by: "jev", confidence: 0.9 } });
  expect(chosen.stderr).toContain("Driver: small, chosen by Jev");
  expect([shop.turns("big"), shop.turns("small")]).toEqual([0, 1]);
  expect(Object.keys(jev.requests[0].questions.model.criteria)).toEqual(["big", "small"]);
  expect(reviewOf(shop, chosen)).toMatchObject({ routing: { classification: "LOCAL", confidence: 0.9 } });

  jev.answer({ model: ["small", 0.74] });
  expect((await shop.run()).stderr).toContain("Driver: big, the strongest. Jev is unsure of small");
  jev.fail({ status: 503 });
  expect((await shop.run()).stderr).toContain("Driver: big, the strongest. Jev failed (HTTP 503)");
  jev.answer({ model: "small" });
  const named = await shop.run("--agent", "middle");
  expect(named.choice).toBeUndefined();
  expect(reviewOf(shop, named).reviewer.model).toBe("small");

  jev.requests.length = 0;
  delete shop.env.TYPESAFE_API_KEY;
  const keyless = await shop.run();
  expect(keyless.choice).toMatchObject({ agent: "big", by: "portfolio" });
  expect(keyless.stderr).not.toContain("Jev");
  expect(reviewOf(shop, keyless)).toMatchObject({ routing: { classification: "SYSTEM", confidence: 0 } });
  expect(jev.requests).toEqual([]);
});

test("no text from a file that Git ignores reaches Jev, then or later", async () => {
  const { shop, jev } = await shopWithJev();
  shop.write({ "shop/notes.md": "Fix the limit, for my eyes" });

  const run = await shop.json(["run", "--goal-file", "notes.md", ...CHECK]);
  expect(run).toMatchObject({ outcome: "ready", choice: { agent: "big", by: "portfolio" } });
  expect(run.stderr).toContain("Jev is not told what came from a file that Git ignores.");

  for (const line of [
    `focus-check shop ${run.task} --action Tidy`,
    "scout --goal-file notes.md --path .gitignore",
  ]) {
    expect((await shop.json(line.split(" "))).reason).toContain("Git ignores");
  }

  const brief = "--title Limit --coordinator main@shop --done-when Fixed";
  await shop.cli(`task add shop added ${brief} --body-file notes.md`);
  await shop.cli(`task add shop amended ${brief}`);
  await shop.cli("task amend shop amended --body-file notes.md");
  for (const id of ["added", "amended"]) {
    expect(shop.read(`${shop.desk}/work/shop/tasks/${id}.yaml`)).toContain("withheld: true");
  }
  expect(jev.requests).toEqual([]);
});

test("a backlog asks about its tasks and nothing else", async () => {
  const { shop, jev } = await shopWithJev();
  await shop.cli("project init shop");
  await shop.cli(["project", "configure", "shop", "--repository", shop.repo.path]);
  await shop.cli("spawn shop main main");
  const added = await shop.cli(
    "task add shop limit --title 'Fix the limit' --coordinator main@shop --done-when Fixed",
  );
  expect(added.status, added.stderr).toBe(0);

  const { stderr, status } = await shop.cli(["run", "--ready", ...CHECK]);
  expect(status, stderr).toBe(0);
  expect(stderr).toContain("Driver of limit: small, chosen by Jev");
  expect(jev.requests[0].state.work.task.title).toBe("Fix the limit");
  expect(shop.turns("small")).toBe(1);
});

test("a stage keeps its choice, and no change of mind runs a done one again", async () => {
  const { shop, jev } = await shopWithJev();
  shop.write({
    "shop/notes.md": "for my eyes",
    "shop/flow.yaml": `name: flow
stages:
  - { name: plan, title: Make a plan, from: notes.md }
  - { name: sum, title: Sum it up, from: plan }
`,
  });
  shop.next("small", "echo a plan", "exit 1");
  const first = await shop.json(["workflow", "run", "flow.yaml"]);
  expect(first.stages).toMatchObject([{ state: "done" }, { state: "failed" }]);
  expect(first.stderr).toContain("Stage plan: small, chosen by Jev");
  expect(JSON.stringify(jev.requests)).not.toContain("for my eyes");

  jev.answer({ model: "middle" });
  shop.next("small", "exit 1");
  expect(await shop.json(["workflow", "run", "flow.yaml"])).toMatchObject({ state: "failed" });
  expect([jev.requests.length, shop.turns("small")]).toEqual([2, 3]);

  shop.agents({ big: "exit 1", middle: "echo a summary" });
  const last = await shop.json(["workflow", "run", "flow.yaml"]);
  expect(last).toMatchObject({ state: "done", stages: first.stages.map(({ job }) => ({ job })) });
  expect(jev.requests.slice(2)).toMatchObject([{ state: { work: { stage: "sum" } } }]);
});

test("a seat is launched with the weakest that its tasks allow, each time anew", async () => {
  const shop = piShop();
  const jev = await standInJev(shop);
  const seat = "driver.cart@shop";
  shop.driver("cart", { status: "todo", body: "Round the total." });
  shop.write({ "bin/pi": "#!/bin/sh\n" });
  await shop.spawn(["chmod", "+x", `${shop.bin}/pi`]).finished;
  jev.answer({ model: "weak" });

  expect(await shop.ok(`pi runtime launch ${seat} --herdr-session forge`)).toMatchObject({
    candidate: "weak",
  });
  expect(shop.receipt(seat).selection).toEqual({
    result: "selected",
    confidence: 0.9,
    model: "jev-stand-in",
  });
  expect(jev.requests[0].state.work.tasks).toMatchObject([{ body: "Round the total." }]);

  const launch = `seat launch ${seat} --dry-run`;
  expect(await shop.ok(launch)).toMatchObject({ agent: "weak", choice: { by: "jev" } });
  jev.fail("drop");
  expect(await shop.ok(launch)).toMatchObject({ agent: "strong", choice: { by: "portfolio" } });
});

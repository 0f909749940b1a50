import { expect, test } from "vitest";
import { workshop } from "./workshop.ts";

const branches = (shop) => shop.git("branch", "--format=%(refname:short)").split("\n");
const filesOn = (shop, branch) => shop.git("ls-tree", "--name-only", branch).split("\n");

test("what stages without a type write flows on, but not what a read-only agent does", async () => {
  const world = workshop();
  const shop = world.repository({ "README.md": "A shop.\n" });
  world.agents({
    planner: "echo A plan.",
    coder: "echo code > cart.js",
    tester: "cp cart.js cart.test.js",
    reader: "cat cart.js cart.test.js && touch scribble",
  });
  await world.cli("agent start reviewer --runtime reader --policy read-only");
  world.define([
    { name: "plan", agent: "planner", title: "Break this into tasks" },
    { name: "implement", agent: "coder", title: "Implement the plan", from: "plan" },
    { name: "test", agent: "tester", title: "Write tests", from: "implement" },
    { name: "review", agent: "reviewer", title: "Review everything", from: ["implement", "test"] },
    { name: "confirm", agent: "planner", title: "Confirm", from: "review" },
    { name: "check", run: "test -f cart.test.js", from: "confirm" },
  ]);

  const run = await world.run();
  expect(run).toMatchObject({ exit: 0, state: "done" });
  expect((await world.json(`job show ${run.stages[3].job}`)).notices[0]).toContain("may only read");
  expect(branches(shop)).toEqual([run.branch, "main"]);
  expect(filesOn(shop, run.branch)).toEqual(["README.md", "cart.js", "cart.test.js"]);
});

test("stages and items that write nothing leave no branch, and an item's code reaches the next", async () => {
  const world = workshop();
  const shop = world.repository({ "README.md": "A shop.\n" });
  world.agents({ planner: "echo A plan.", coder: "echo code > cart.js", tester: "cp cart.js cart.test.js" });
  world.define([
    { name: "plan", agent: "planner", title: "Plan" },
    { name: "save", run: "cat > plan.txt", from: "plan" },
  ]);
  expect(await world.run()).not.toHaveProperty("branch");
  expect([shop.read("plan.txt"), branches(shop)]).toEqual(["A plan.\n", ["main"]]);

  let needs = "";
  for (const agent of ["planner", "coder", "tester"]) {
    const { stdout } = await world.cli(`board add ${agent} --agent ${agent} ${needs}`);
    needs = `--depends-on ${stdout.trim()}`;
  }
  await world.cli("worker --until-idle");
  const [coder, tester, ...rest] = branches(shop);
  expect([coder, rest]).toEqual([expect.stringContaining("coder"), ["main"]]);
  expect(filesOn(shop, tester)).toEqual(["README.md", "cart.js", "cart.test.js"]);
});

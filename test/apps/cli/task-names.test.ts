import { join } from "node:path";
import { expect, test } from "vitest";
import { inProcess } from "../../support/in-process.ts";
import { scratch } from "../../support/scratch.ts";
import { deskWithTasks } from "./tasks.ts";

test("a task is found by its id or the beginning of it, and never guessed", async () => {
  const world = deskWithTasks({
    "shop/pay": {},
    "shop/payment": {},
    "shop/shopping": {},
    "shop/cart-1": {},
    "shop/cart-2": "title: [",
    "blog/pay": {},
    "blog/feed": { status: "in_progress", discarded: { at: "2026-01-01T00:00:00Z" } },
  });
  const [shop, other] = [world.repository(), world.repository({ "a.txt": "" }, { name: "other" })];
  world.write({ [`${world.desk}/work/shop/project.yaml`]: `project: shop\nrepository: ${shop.path}\n` });
  const from = (cwd) => {
    const call = inProcess(world, { cwd });
    return async (line) => {
      const { output, error } = await call(line);
      return error ? `${error.message}\n${error.hint}` : `${output.project}/${output.id}`;
    };
  };
  const [inShop, outside, inOther] = [from(shop.path), from(world.home), from(other.path)];

  for (const name of ["pay", "shop/pay", "shop pay"])
    expect(await inShop(`task open ${name}`)).toBe("shop/pay");
  for (const name of ["paym", "shop paym"]) expect(await inShop(`task open ${name}`)).toBe("shop/payment");
  expect(await inShop("task open pa")).toBe(
    "pa could mean 2 tasks.\nName one:\n  shop/pay  pay\n  shop/payment  payment",
  );
  expect(await inShop("task open cart")).toContain("could mean 2 tasks");
  expect(await inShop("task open feed")).toContain("There is no task shop/feed.");
  expect(await inShop("task open shop")).toContain("shop is a project");
  expect(await inShop(["task", "discard", ""])).toContain("A task is named by");
  expect(await inShop("task land")).toContain("No task is ready to land.");
  expect(await inShop("task discard pay nothing")).toContain("There is no task shop/nothing.");
  expect(await outside("task open fe")).toBe("blog/feed");
  expect(await outside("task open pay")).toMatch(/blog\/pay.*shop\/pay/s);
  expect(await inOther("task open paym")).toContain("This repository has no tasks");

  expect(await inShop("task add paym --title Pay --done-when Works")).toBe("shop/paym");
  expect((await world.cli("task list blog --status discarded")).stdout).toBe(
    "feed  discarded  proof:0/1  feed\n",
  );
  expect((await world.cli("task list blog --json")).json[0]).toMatchObject({ status: "in_progress" });
  expect((await inProcess(world)("task open shop/pay")).output.discarded).toBeUndefined();
});

test("someone who works alone names few tasks, pastes hints, and reads of no seats", async () => {
  const world = scratch();
  const shop = world.repository();
  world.agents({
    driver: `grep -q Broken && exit 1; echo work > "$DESKMOOT_JOB.txt"`,
    reviewer: `echo '{"decision":"approved","summary":"Fine."}'`,
  });
  const seen = [];
  const type = async (line, cwd = shop.path, env = {}) => {
    const { stdout, stderr } = await world.cli(line, { cwd, env });
    seen.push(stderr + stdout);
    return stderr + stdout;
  };
  const call = inProcess(world, { cwd: shop.path });
  const run = async (what) =>
    (await call(`run ${what} --check true --agent driver --reviewer reviewer`)).output;

  await type("task add later --title Later --done-when Works");
  await call("task add spare --title Spare --done-when Works");
  const [good, broken] = [await run("Good"), await run("Broken")];
  expect(await type("status")).toContain("deskmoot run --task shop/later\n");
  expect((await world.cli("status task good")).stdout.match(/deskmoot task land/g)).toHaveLength(1);

  expect(await type("job logs", broken.worktree)).toContain(`Taking shop/${broken.task}.`);
  expect((await call("job show goo")).output).toEqual((await call(`job show ${good.root}`)).output);
  expect((await call("resume goo")).output.root).toBe(good.root);
  expect((await inProcess(world, { cwd: broken.worktree })("resume")).output.root).toBe(broken.root);
  expect(await type("task discard")).toContain("4 tasks are open, and you did not say which one you mean.");
  expect(await type("task discard --failed")).toMatch(new RegExp(`${broken.task}  discarded[^\\n]*\\n$`));
  const { output } = await call("task discard shop lat spa shop/spare");
  expect(output.map(({ id, discarded }) => discarded && id)).toEqual(["later", "spare"]);

  const elsewhere = { XDG_DATA_HOME: join(world.root, "none") };
  const gate = await type(["task", "gate", "--root", world.desk], shop.path, elsewhere);
  const [, hint] = /next: deskmoot (.*)/.exec(gate);
  expect(await type(hint.replace("land", "diff"), world.root, elsewhere)).toContain("+work");

  expect(await type("task land", good.worktree)).toMatch(/^Taking shop\/good-.*\nmerged /s);
  expect(seen.join("")).not.toMatch(/seat|coordinator/i);
}, 120_000);

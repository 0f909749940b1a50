import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../../support/repository.ts";
import { OLD_REQUEST, OLD_THREAD, OLDER_DESK } from "./older-desk.ts";
import { CART, deskWorld, filesIn, MAIN } from "./shop.ts";

function olderDesk(changes = {}) {
  const world = deskWorld();
  writeFiles(world.desk, { ...OLDER_DESK, ...changes });
  return world;
}

test("every view opens a Desk made by atdd-flow, without a warning or a write", async () => {
  const world = olderDesk();
  const shown = {
    "status --all": "wrapping",
    "status project shop": "gift-cards",
    "status task shop by-fax": "rejected",
    [`status seat ${CART}`]: "gift-cards",
    [`status thread ${OLD_THREAD}`]: OLD_REQUEST,
    [`open ${CART}`]: OLD_REQUEST,
    "address-book": CART,
    "project list": "shop",
    "seat list": CART,
    "task list shop": "first-try  superseded",
    "task open shop gift-cards": "weight: 3",
    "thread list": OLD_THREAD,
    [`message read ${OLD_REQUEST}`]: "Say when.",
  };

  for (const [line, part] of Object.entries(shown)) {
    expect
      .soft(await world.cli(line), line)
      .toEqual({ status: 0, stdout: expect.stringContaining(part), stderr: "" });
  }
  const { messages } = await world.must(`thread open ${OLD_THREAD}`);
  expect(messages.map(({ kind }) => kind)).toEqual(["message", "receipt"]);
  expect(filesIn(world.desk)).toEqual(OLDER_DESK);
});

test("changes keep its unknown fields, its old ids and its two final statuses", async () => {
  const world = olderDesk();
  const files = [
    "work/shop/seats/driver.cart/seat.yaml",
    `threads/${OLD_THREAD}/thread.yaml`,
    "work/shop/project.yaml",
  ];
  const [seat, thread, project] = files.map(world.record);
  const [cards, wrapping] = ["gift-cards", "wrapping"].map(world.task);

  await world.must(`task start shop gift-cards --by ${CART}`);
  await world.must(`task prove shop gift-cards --by ${CART} --item 1 --proof 'CI run 9'`);
  await world.must(`task review shop gift-cards --by ${CART}`);
  await world.must("task done shop gift-cards --by boss@shop");
  await world.must(`task assign shop wrapping --assignee ${CART} --by ${MAIN}`);
  await world.must(`describe ${CART} --purpose Gifts`);
  await world.must(`result ${OLD_THREAD} ${OLD_REQUEST} --from ${CART} --body Sold.`);
  await world.must(`post ${OLD_THREAD} --from ${MAIN} --to crew@shop --body Thanks.`);
  await world.must(`thread add ${OLD_THREAD} operator@desk`);
  await world.must(
    `project configure shop --repository ${world.repository().path} --worktree-root ${world.root}/trees`,
  );

  expect(world.task("gift-cards")).toMatchObject({ ...cards, status: "done" });
  expect(world.task("wrapping")).toEqual({ ...wrapping, assignee: CART });
  expect(files.map(world.record)).toEqual([
    { ...seat, purpose: "Gifts" },
    { ...thread, participants: [MAIN, CART, "operator@desk"] },
    { ...project, repository: join(world.root, "shop"), worktree_root: join(world.root, "trees") },
  ]);

  await world.refused(`task block shop first-try --by ${MAIN} --reason Late`);
  await world.refused(`task assign shop by-fax --assignee ${CART} --by ${MAIN}`);
  await world.refused("task amend shop by-fax --title Again");
});

test("Git ignores this machine's files in a Desk that has no rules for them", async () => {
  const world = olderDesk();
  const desk = world.checkout(world.desk);
  desk.git("init", "--quiet");
  desk.git("add", ".");
  const before = desk.git("status", "--porcelain");

  await world.must(`inbox ${CART} --peek`);
  expect(world.exists(join(world.desk, ".deskmoot"))).toBe(true);
  expect(desk.git("status", "--porcelain")).toBe(before);
});

test("a file edited by hand reads as it was meant, and keeps its comments and line ends", async () => {
  const typed = [
    "\uFEFF# Asked for by the front desk",
    "schema: atdd-workflow/task/v1",
    "title: 2026",
    "status: todo # for now",
    "coordinator: main@shop",
    "assignee: driver.cart@shop",
    "",
    "depends_on: [007]",
    "done_when:",
    "  - text: It works",
    "",
  ].join("\r\n");
  const world = olderDesk({
    "work/shop/tasks/year.yaml": typed,
    "work/shop/tasks/007.yaml": OLDER_DESK["work/shop/tasks/by-fax.yaml"],
  });

  await world.must(`task start shop year --by ${CART}`);

  expect(await world.must("task open shop year")).toMatchObject({ title: "2026", depends_on: ["007"] });
  expect(filesIn(world.desk)["work/shop/tasks/year.yaml"]).toBe(typed.replace("todo", "in_progress"));
});

test("a broken file is named with its line, and the rest keeps working", async () => {
  const conflict = "title: Rates\n<<<<<<< HEAD\nstatus: todo\n=======\nstatus: done\n>>>>>>> theirs\n";
  const world = olderDesk({
    "work/shop/tasks/first-try.yaml": conflict,
    "work/shop/seats/driver.pay/seat.yaml": "role: driver\nrole: main\n",
    [`threads/${OLD_THREAD}/M-mk2xa000-11112222.yaml`]: "kind: message\nbody: Steps: one\n",
  });
  const [task, seat, message] = [/first-try\.yaml:2/, /driver\.pay\/seat\.yaml:2/, /11112222\.yaml:2/];

  for (const [line, part, broken] of [
    ["task list shop", "wrapping", task],
    ["status", "shop", task],
    ["seat list", CART, seat],
    ["address-book", CART, seat],
    [`open ${CART}`, OLD_REQUEST, task],
    [`thread open ${OLD_THREAD}`, "Say when.", message],
    [`status thread ${OLD_THREAD}`, OLD_REQUEST, message],
  ]) {
    const { status, stdout, stderr } = await world.cli(line);
    expect.soft({ status, stdout }, line).toEqual({ status: 0, stdout: expect.stringContaining(part) });
    expect.soft(stdout + stderr, line).toMatch(broken);
  }

  expect((await world.refused(`task start shop gift-cards --by ${CART}`)).message).toMatch(task);
  await world.must(`task assign shop wrapping --assignee ${CART} --by ${MAIN}`);
  await world.must(`result ${OLD_THREAD} ${OLD_REQUEST} --from ${CART} --body Sold.`);
  expect(await world.faults()).toEqual(
    expect.arrayContaining([task, seat, message].map((place) => expect.stringMatching(place))),
  );
});

test("a copied folder that still names its original is refused, so that no change goes astray", async () => {
  const world = olderDesk({
    "work/blog/project.yaml": OLDER_DESK["work/shop/project.yaml"],
    "work/shop/seats/driver.pay/seat.yaml": OLDER_DESK["work/shop/seats/driver.cart/seat.yaml"],
  });

  const spawning = await world.refused(`spawn blog driver posts --worktree ${world.home}`);
  const assigning = await world.refused(`task assign shop wrapping --assignee driver.pay@shop --by ${MAIN}`);

  expect(spawning.message).toMatch(/project\.yaml:2: .* shop, but lies in the folder of blog/);
  expect(assigning.message).toMatch(/seat\.yaml:3: .* driver\.cart@shop, but .* driver\.pay@shop/);
  expect((await world.must("seat list")).map(({ address }) => address)).toEqual([CART, MAIN]);
});

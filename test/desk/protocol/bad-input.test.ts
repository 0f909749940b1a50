import { expect, test } from "vitest";
import { CART, filesIn, handoverText, MAIN, shop } from "./shop.ts";

const adding = (project, id) => [
  "task",
  "add",
  project,
  id,
  "--title",
  "T",
  "--coordinator",
  MAIN,
  "--done-when",
  "X",
];

test("no id, name or label reaches outside the Desk", async () => {
  const world = await shop();
  const thread = (await world.must(`thread start --with ${MAIN},${CART} --subject ../../up`)).id;
  const before = filesIn(world.root);

  for (const name of ["..", "../../../out", `${world.root}/out`, "a/b", "a\\b", "a\nb", "x".repeat(300)]) {
    for (const line of [
      ["project", "init", name],
      ["spawn", name, "driver", "pay"],
      ["spawn", "shop", "driver", name],
      adding(name, "totals"),
      adding("shop", name),
      [...adding("shop", "totals"), "--depends-on", name],
      ["task", "open", "shop", name],
      ["checkpoint", `${name}@shop`, "--summary", "S", "--next", "N"],
      ["describe", `main@${name}`, "--purpose", "P"],
      ["bind", `${name}@shop`, "--wake", "native"],
      ["inbox", `${name}@shop`],
      ["open", `${name}@shop`],
      ["handover", "show", `${name}@shop`],
      ["thread", "open", name],
      ["thread", "add", thread, `${name}@shop`],
      ["post", name, "--from", MAIN, "--body", "B"],
      ["receipt", thread, name, "--from", CART],
      ["message", "read", `M-${name}`],
    ]) {
      await world.refused(line);
    }
  }
  expect(filesIn(world.root)).toEqual(before);

  const { id } = await world.must([
    "post",
    thread,
    "--from",
    MAIN,
    "--body",
    "B",
    "--label",
    `../../${"Ü".repeat(300)}`,
  ]);
  expect(`${thread}/${id}`).toMatch(/^T-\w+-up_\w{8}\/M-\w+-u+_\w{8}$/);
});

test("two names that differ only in letter case are never both made", async () => {
  const world = await shop();
  await world.addTask("Totals");
  await world.addTask("spare");

  for (const line of [
    "project init Shop",
    "spawn shop driver Cart",
    "spawn shop driver CART --task spare",
    adding("shop", "totals"),
  ]) {
    await world.refused(line);
  }
  expect(Object.keys(filesIn(world.worktrees))).toEqual(["cart/.git", "cart/README.md"]);
  expect(world.primary.git("branch", "--format=%(refname:short)")).toBe("delivery/cart\nmain");

  // This id would name the file that holds another task's reviews.
  await world.refused(adding("shop", "spare.reviews"));
  await world.refused(adding("shop", "spare.Reviews"));
});

test("stored text cannot drive the terminal, in any view", async () => {
  const world = await shop();
  const text = "seen\x1b]0;title\x07\x1b[2J\x9b1A\rover\u202e";
  world.write({ "handover.txt": handoverText(CART, "H-1", "none", text) });

  await world.must([
    "task",
    "add",
    "shop",
    "a",
    "--title",
    text,
    "--body",
    text,
    "--done-when",
    text,
    "--coordinator",
    MAIN,
    "--assignee",
    CART,
  ]);
  await world.must(`task start shop a --by ${CART}`);
  await world.must(["task", "prove", "shop", "a", "--by", CART, "--item", "1", "--proof", text]);
  await world.must(["task", "block", "shop", "a", "--by", CART, "--reason", text]);
  await world.must(["describe", CART, "--purpose", text]);
  await world.must(["checkpoint", CART, "--summary", text, "--next", text]);
  await world.must(`handover ${CART} --file ${world.root}/handover.txt`);
  const thread = (await world.must(["thread", "start", "--with", `${MAIN},${CART}`, "--subject", text])).id;
  const message = (await world.must(["post", thread, "--from", MAIN, "--expects-result", "--body", text])).id;

  const views = [
    ...["--all", "project shop", "task shop a", `seat ${CART}`, `thread ${thread}`].map(
      (view) => `status ${view}`,
    ),
    ...["task list", "task open shop a", "task open shop a --json", "address-book", "thread list"],
    ...[
      `open ${CART}`,
      `handover show ${CART}`,
      `thread open ${thread}`,
      `message read ${message}`,
      `inbox ${CART}`,
    ],
  ];
  for (const line of views) {
    const { stdout, stderr } = await world.cli(line);
    expect.soft(stdout, line).toContain("seen");
    expect.soft((stdout + stderr).replaceAll("\n", ""), line).not.toMatch(/[\p{Cc}\u202e]/u);
  }
});

test("text past a limit is refused with that limit, and a file past it spoils only itself", async () => {
  const world = await shop();
  const thread = (await world.must(`thread start --with ${MAIN},${CART} --subject Logs`)).id;
  await world.addTask("totals");
  const huge = "x".repeat(33 * 1024 * 1024);
  world.write({ "huge.txt": huge });

  for (const line of [
    `post ${thread} --from ${MAIN} --body-file ${world.root}/huge.txt`,
    `task amend shop totals --body-file ${world.root}/huge.txt`,
    `handover ${CART} --file ${world.root}/huge.txt`,
  ]) {
    expect((await world.refused(line)).message, line).toMatch(/limit of [\d,]+ (bytes|[KM]B)/);
  }

  world.write({ [`${world.desk}/work/shop/tasks/huge.yaml`]: `title: ${huge}` });
  expect(await world.cli("task list shop")).toEqual({
    status: 0,
    stdout: expect.stringContaining("totals"),
    stderr: expect.stringMatching(/huge\.yaml.*32 MB/),
  });
});

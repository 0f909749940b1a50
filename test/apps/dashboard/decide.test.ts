import { join } from "node:path";
import { expect, test } from "vitest";
import { inOrder } from "../../agents/model-server.ts";
import { realAgent } from "../../agents/real-agent.ts";
import { decide, FIX, scriptedShop } from "../../features/run/scripted-shop.ts";
import { inProcess } from "../../support/in-process.ts";
import { slowTest } from "../../support/size.ts";
import { expectAccessible, openDashboard } from "./support/dashboard.ts";

const POLICY = { "deskmoot.yaml": "check: sh check.sh\n" };
const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

/** A dashboard on the shop's own Desk, with the steps that its stories share. */
async function desk(shop, path) {
  const opened = await openDashboard(path, { world: shop, tolerate: /api\/actions/ });
  const { page } = opened;
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  const sees = (text, within = page) => within.getByText(text).first().waitFor();

  async function press(name, within = page) {
    await button(name, within).press("Enter");
  }

  return {
    ...opened,
    button,
    sees,
    press,
    refusal: (text) => sees(text, page.getByRole("alert")),
    /** The placeholder of a pasted command reaches nobody, and stays in its box. */
    async refusesBlank(box, name, blank = "<your answer>") {
      await page.getByLabel(box).fill(blank);
      await press(name);
      await sees(`${blank} only marks the place`, page.getByRole("alert"));
      expect(await page.getByLabel(box).inputValue()).toBe(blank);
    },
    async confirm(name, question) {
      await press(name);
      await sees(question, page.getByRole("dialog"));
      await press("Confirm");
    },
    /** Lets something happen between the next click and its arrival. */
    overtake: (meanwhile) =>
      page.route("**/api/actions", (route) => Promise.resolve(meanwhile()).then(() => route.continue()), {
        times: 1,
      }),
  };
}

const untilFile = (shop, name) => `until [ -e '${join(shop.root, name)}' ]; do sleep 0.1; done`;

test("a goal with images is planned, steered, answered, landed and reverted from the page", async () => {
  const shop = scriptedShop({ files: POLICY });
  const question = {
    decision: "blocked",
    summary: "I have read it all. ".repeat(200),
    human_questions: [
      { id: "unit", prompt: "Per <b>user</b> or per team?", choices: ["Per user", "Per team"] },
    ],
  };
  shop.next(
    "coder",
    "echo Raise the limit.",
    "echo Lower the limit.",
    `printf '10%%\\r60%% ...'; ${untilFile(shop, "go")}; echo; ${FIX}`,
    `echo '${JSON.stringify(question)}'`,
  );
  const { page, press, sees, button, refusal, refusesBlank, confirm, overtake, visit } = await desk(
    shop,
    "/start",
  );

  const goal = page.getByLabel("Goal", { exact: true });
  await goal.fill("Fix the limit");
  await page.reload();
  await goal.evaluate((box, png) => {
    const data = new DataTransfer();
    data.items.add(new File([Uint8Array.from(atob(png), (c) => c.charCodeAt(0))], "image.png"));
    box.dispatchEvent(new ClipboardEvent("paste", { clipboardData: data, bubbles: true }));
    setTimeout(() => box.dispatchEvent(new DragEvent("drop", { dataTransfer: data, bubbles: true })));
  }, PNG);
  await button("Remove image.png").nth(1).waitFor();
  await page.locator("[type=file]").setInputFiles({ name: "blank.png", mimeType: "", buffer: Buffer.of() });
  await page.getByLabel("Plan first").check();
  await page.getByLabel("coder").check();
  await press("Start");
  await refusal("blank.png is empty");
  expect(await goal.inputValue()).toBe("Fix the limit");
  await expectAccessible(page);
  await press("Remove blank.png");
  await button("Start").dblclick();

  await sees("Raise the limit.", page.getByRole("region", { name: "Next" }));
  expect(shop.heard("coder")).toMatch(/image\.png[\s\S]*2-image\.png/);
  await press("Revise the plan…");
  await refusesBlank("What should change", "Revise the plan");
  await page.getByLabel("What should change").fill("Go lower");
  await page.keyboard.press("Control+Enter");
  await sees("Lower the limit.", page.getByRole("region", { name: "Next" }));
  await press("Approve the plan");

  const log = page.getByRole("log");
  await sees("60% ...", log);
  expect(await log.textContent()).toBe("60% ...");
  await refusesBlank("Steer the driver", "Send", "<feedback>");
  await page.getByLabel("Steer the driver").fill("Mind the teams");
  await press("Send");
  await sees("The driver hears it");
  shop.write({ go: "" });

  await visit("/");
  await sees("Per <b>user</b> or per team?");
  expect(shop.heard("coder")).toContain("Mind the teams");
  await refusesBlank("Your answer", "Answer");
  await page.getByLabel("Your answer").fill("For now:");
  await press("Per team");
  await expectAccessible(page);
  await press("Answer");
  await button("Land").waitFor();
  expect(shop.heard("coder")).toContain("For now:\nPer team");
  expect(shop.turns("coder")).toBe(5);

  await page.getByRole("link", { name: "Fix the limit" }).click();
  await sees("See its run");
  const [, worktree] = shop.repo.git("worktree", "list").match(/^(\S+).*\[delivery\//m);
  const checkout = shop.checkout(worktree);
  await button("Land").waitFor();
  await overtake(() => checkout.commit({ "unseen.txt": "late\n" }));
  await confirm("Land", "on main?");
  await refusal("has changed since you saw it");
  await page.reload();
  await button("Discard").waitFor();
  expect(await page.getByRole("button", { name: /land/i }).count()).toBe(0);

  checkout.git("reset", "--hard", "HEAD^");
  await page.reload();
  await confirm("Land", "on main?");
  await press("Revert…");
  expect(shop.repo.read("limit.txt")).toBe("fixed\n");

  await page.getByLabel("What is wrong with it").fill("Too low");
  shop.repo.git("branch", "--move", "main", "trunk");
  await confirm("Revert", "the task reopens");
  await refusal("that branch is gone");
  shop.repo.git("branch", "--move", "trunk", "main");
  await confirm("Revert", "the task reopens");
  await button("Discard").waitFor();
  expect(shop.repo.read("limit.txt")).toBe("fine\n");
  expect(shop.repo.git("log", "--format=%B")).toContain("Too low");
});

slowTest(
  "a run is cancelled, retried and resumed, and its candidates are compared, picked and accepted",
  async () => {
    const shop = scriptedShop({ files: POLICY, agents: ["coder", "rival", "critic"] });
    shop.next("coder", "echo waiting; sleep 600", `echo again; ${untilFile(shop, "go")}; ${FIX}`);
    const flags = ["--agent", "coder", "--agent", "rival", "--reviewer", "critic", "--rounds", "2"];
    shop.next("rival", "echo broken > limit.txt", "echo '<i>other</i>' > limit.txt; echo Mine is shorter.");
    shop.next("critic", `echo '{"decision": "approved", "summary": "First.", "ranking": ["A", "B"]}'`);

    const runner = shop.start(["run", "Fix the limit", ...flags]);
    await shop.waitFor(
      () => shop.turns("coder") === 1 && runner.stderr.match(/✓ candidate 2: check/g)?.length,
    );
    runner.child.kill("SIGKILL");
    await runner.finished;
    const { page, press, sees, button, refusal, confirm, visit } = await desk(shop, "/");
    const [{ subject, run }] = (await shop.json(["status"])).attention;

    await press("Resume");
    await sees("Nothing needs you");
    await visit(`/jobs/${run}`);
    await page.getByLabel("Steer the driver").fill("Be quick");
    await confirm("Cancel the run", "the work so far is kept");
    expect(await page.getByLabel("Instructions for the next try").inputValue()).toBe("Be quick");
    await press("Retry");
    await sees("again", page.getByRole("log"));
    expect(shop.heard("coder")).toContain("Be quick");
    shop.write({ go: "" });
    await button("Land").waitFor();

    await visit(`/tasks/${subject}`);
    const table = page.getByRole("table", { name: "Candidates" });
    for (const [index, text] of ["fixed", "<i>other</i>"].entries()) {
      await table.getByRole("link", { name: `Read candidate ${index + 1}'s diff` }).press("Enter");
      await sees(`Changes of candidate ${index + 1}`);
      await sees(text, page.locator(".diff-line"));
    }
    await visit(`/tasks/${subject}`);
    for (const text of ["No test was added", "Mine is shorter.", "cost unknown", "2 rounds"]) {
      await sees(text, table);
    }
    await expectAccessible(page);

    const pick = table.getByRole("button", { name: /^Pick/ });
    const isRival = (await pick.textContent()).endsWith("2");
    const checkout = shop.checkout(shop.repo.git("worktree", "list").match(/^(\S+).*\[delivery\//m)[1]);
    checkout.write({ "loose.txt": "mine\n" });
    await pick.click();
    await refusal("holds uncommitted work");
    checkout.write({ "loose.txt": null });
    shop.next(
      "critic",
      decide("changes_requested"),
      decide("changes_requested"),
      decide("changes_requested"),
    );
    for (const agent of ["coder", "rival"]) shop.next(agent, "echo 1 > more.txt", "echo 2 > more.txt");
    await pick.click();

    // The gate is overruled only where the diff is on screen.
    await button("Accept and land…").waitFor();
    await visit("/");
    const toChange = page.getByRole("link", { name: "Read the change, to accept it" });
    await toChange.waitFor();
    expect(await button("Accept and land…").count()).toBe(0);
    await toChange.click();
    await press("Accept and land…");
    await sees("A person picked candidate");
    expect(await button("Land").count()).toBe(0);
    await page.getByLabel("Why it may land").fill("<reason>");
    await confirm("Accept and land", "Overrule the gate");
    await refusal("only marks the place");
    await page.getByLabel("Why it may land").fill("It will do");
    await confirm("Accept and land", "Overrule the gate");
    await button("Revert…").waitFor();
    expect(shop.repo.read("limit.txt")).toBe(isRival ? "<i>other</i>\n" : "fixed\n");
    const [project, task] = subject.split("/");
    expect(shop.task({ project, task }).accepted.reason).toBe("It will do");
  },
);

slowTest(
  "a stage, a block, mail and the backlog are decided on, and a viewer gets the commands",
  async () => {
    const stages = "stages:\n  - { name: ship, run: 'echo shipped', approve: true }\n";
    const shop = scriptedShop({ files: { ...POLICY, "ship.yaml": `name: ship\n${stages}` } });
    const { page, press, sees, button, refusal, refusesBlank, confirm, overtake, visit, url, lookingUrl } =
      await desk(shop, "/");
    const cli = inProcess(shop, { cwd: shop.repo.path });
    const paused = await shop.json(["run", "Try it", "--check", "no-such-program"]);
    await cli("workflow run ship.yaml");
    for (const id of ["cart", "old"]) {
      await cli(`task add shop ${id} --title 'The ${id}' --done-when Done --coordinator main@shop`);
      await cli(`task block shop/${id} --by main@shop --reason 'No key'`);
    }
    const thread = (await cli("thread start --with main@shop,operator@desk --subject Keys")).output.id;
    const ask = () => cli(`post ${thread} --from main@shop --expects-result --body 'Which key?'`);
    await ask();

    async function enter(link) {
      await page.evaluate(() => localStorage.clear());
      await page.goto("about:blank");
      await visit(link);
    }
    const row = (text) => page.locator(".attention-concern", { hasText: text });
    await visit("/");
    await button("Go on regardless", row("Try it")).waitFor();

    await enter(await lookingUrl());
    await sees("deskmoot", row("Try it"));
    expect(
      await page
        .locator("main")
        .getByRole("button", { name: /^(Resume|Unblock|Approve)$/ })
        .count(),
    ).toBe(0);
    const commands = (await page.locator(".command code").allTextContents()).join("\n");
    expect(commands).toContain("task unblock shop/cart --by main@shop");
    expect(commands).toContain(`resume ${paused.root} continue`);
    expect(commands).not.toMatch(/\[|task open/);
    await enter(url.href);

    await visit(`/jobs/${paused.root}`);
    await overtake(() => cli(`resume ${paused.root}`));
    await press("Go on regardless");
    await refusal("has changed since you saw it");
    await overtake(() => cli(`resume ${paused.root} abort`));
    await confirm("Cancel the run", "the work so far is kept");
    await refusal("nothing to cancel");
    await button("Retry").waitFor();
    await overtake(() => shop.amendTask(paused, { status: "done" }));
    await confirm("Discard", "Its branch stays");
    await refusal("done");

    await visit("/tasks/shop/old");
    await overtake(() => cli("task block shop/old --by main@shop --reason 'No budget'"));
    await press("Unblock");
    await refusal("has changed since you saw it");
    await confirm("Discard", "Its branch stays");
    await button("Run the task").waitFor();

    await visit("/workflows/ship");
    await press("Approve with instructions…");
    await refusesBlank("Instructions for the stage", "Approve");
    await page.getByLabel("Instructions for the stage").fill("");
    await press("Approve");
    await expect
      .poll(async () => (await cli("workflow status ship")).output.state, { timeout: 60_000 })
      .toBe("done");

    await visit(`/threads/${thread}`);
    await press("Reply as operator@desk…");
    await refusesBlank("The result", "Reply", "<result>");
    await page.getByLabel("The result").fill("The blue one");
    await press("Reply");
    await sees("Nobody owes a result here.");
    await page.getByLabel("A message to the thread").fill("Anything else?");
    await press("Post");
    await sees("Anything else?", page.getByRole("list", { name: "Messages" }));

    await visit("/");
    await overtake(async () => {
      await cli("task unblock shop/cart --by main@shop");
      await row("The cart").waitFor({ state: "detached" });
    });
    await press("Unblock", row("The cart"));
    await page.getByRole("alert").waitFor();
    await cli("task block shop/cart --by main@shop --reason 'No key'");
    await press("Unblock", row("The cart"));
    await button("Unblock").waitFor({ state: "detached" });
    await page.getByRole("alert").waitFor({ state: "detached" });
    await visit("/start");
    await press("Run the ready tasks");
    await page.waitForURL(/\/jobs\/run-/);
    await shop.waitFor(() => shop.task({ project: "shop", task: "cart" }).status === "done", "the backlog");
  },
);

slowTest(
  "the real Claude Code is started and watched, with its tool calls folded and its usage",
  async () => {
    const shop = scriptedShop({ files: POLICY, agents: ["critic"] });
    const play = inOrder(
      { run: "sh check.sh" },
      { write: "new.txt", content: "new\n" },
      { say: "I added <b>it</b>." },
    );
    let release = (_value?) => {};
    const held = new Promise((resolve) => {
      release = resolve;
    });
    await realAgent(shop, "claude", async (conversation) => {
      if (conversation.toolResults.length === 2) await held;
      return play(conversation);
    });
    const { page, press, sees, button } = await desk(shop, "/start");

    await page.getByLabel("Goal", { exact: true }).fill("Add a file");
    await page.getByLabel("claude").check();
    await press("Start");
    const log = page.getByRole("log");
    await sees("changed new.txt", log);
    const call = log.locator("details", { hasText: "editing new.txt" });
    expect(await call.locator(".log-result").isVisible()).toBe(false);
    await call.locator("summary").press("Enter");
    expect(await call.locator(".log-result").innerText()).toContain("new.txt");

    await page
      .getByRole("link", { name: /^implement/ })
      .first()
      .click();
    await sees("live");
    await page.getByRole("heading", { name: "Prompt" }).waitFor();
    release();
    await sees("I added <b>it</b>.", log);
    await button("Land").waitFor();
    expect(await page.getByText("live", { exact: true }).count()).toBe(0);
    expect(await page.locator(".facts .usage").textContent()).toMatch(/^300 in · 21 out · \$0\.\d+/);
  },
);

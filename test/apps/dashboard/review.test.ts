import { expect, test } from "vitest";
import { scratch } from "../../support/scratch.ts";
import { PHONE } from "./support/chromium.ts";
import { expectAccessible, openDashboard } from "./support/dashboard.ts";
import { sidewaysScroll } from "./support/pages.ts";

const cart = (total) =>
  Array.from({ length: 120 }, (_, at) =>
    at === 59 ? `const total = ${total};\n` : `const item${at + 1} = find("item", ${at + 1}); // In stock.\n`,
  ).join("");

const says = (decision, summary, findings = []) =>
  `echo '${JSON.stringify({ decision, summary, findings })}'`;

test("a change is read and commented on by keyboard, and the driver's answer shows as what changed since", async () => {
  const world = scratch();
  const repo = world.repository({ "src/cart.js": cart("price + tax"), "old.md": "# Notes\n" });
  const finding = { title: "Is this in stock?", severity: "low", file: "b/src/cart.js", line: 100 };
  world.write({ first: cart("price - tax"), second: cart("price * tax") });
  world.agents({
    driver: `cat > ${world.root}/heard
      if [ -f old.md ]; then mv old.md notes.md; printf '\\0' > logo.png; cp ${world.root}/first src/cart.js
      else cp ${world.root}/second src/cart.js; fi
      ${says("implemented", "The tax is now taken off.")}`,
    reviewer: says("approved", "Fine.", [finding]),
  });
  const json = async (...args) =>
    JSON.parse((await world.cli([...args, "--json"], { cwd: repo.path })).stdout);
  const run = await json("run", "Mend the total", "--check", "true");
  const [name, path] = [`${run.project}/${run.task}`, `/tasks/${run.project}/${run.task}`];

  const { page, visit } = await openDashboard(path, { world, tolerate: /status of 4\d\d.*api\/actions/ });
  const texts = (selector) => expect.poll(() => page.locator(selector).allInnerTexts(), { timeout: 60_000 });
  async function press(...keys) {
    for (const key of keys) await page.keyboard.press(key);
  }

  await page.locator(".round").getByRole("link", { name: "b/src/cart.js:100" }).press("Enter");
  await texts(".diff-line:focus > code").toEqual([expect.stringContaining("item100")]);
  await texts(".review-grounds > div").toEqual([
    expect.stringMatching(/passed\s+true/),
    expect.stringContaining("taken off"),
  ]);
  await texts(".diff-path").toEqual(["logo.png", "old.md → notes.md", "src/cart.js"]);
  await texts(".file-tree .line-counts").toEqual(["binary", "+0 −0", "+1 −1"]);
  await texts(".diff-line mark").toEqual(["+", "-"]);
  await texts(".diff-added .hljs-keyword").toEqual(["const"]);

  await press("p", "c");
  await page.locator("textarea:focus").fill("Why did this go?");
  await press("Escape", "ArrowDown", "Enter");
  await page.locator("textarea:focus").fill("Multiply <b>instead</b>.");
  await page.getByRole("button", { name: "Previous 20" }).first().press("Enter");
  await texts(".diff-line > code").toContainEqual(expect.stringContaining("item37 "));
  await texts(".diff-gap button:focus").toEqual(["Previous 20"]);
  await press("[", "[");
  await texts("summary:focus .diff-path").toEqual(["old.md → notes.md"]);

  await visit(`${path}?at=src/cart.js`);
  await expect
    .poll(() => page.getByLabel(/^Your comment on src\/cart.js:60$/).inputValue())
    .toBe("Multiply <b>instead</b>.");
  await press("v");
  await texts(".diff-pair:has(mark) code").toEqual([
    "const total = price + tax;",
    "const total = price - tax;",
  ]);
  await expectAccessible(page);
  await press("v");
  await page.setViewportSize(PHONE);
  expect(await sidewaysScroll(page)).toBe(0);

  // The branch moves while the request is on its way.
  const send = page.getByRole("button", { name: "Send 2 comments to the driver" });
  await page.route(
    "**/api/actions",
    (route) => {
      repo.git("-C", run.worktree, "commit", "--allow-empty", "-m", "Late");
      return route.continue();
    },
    { times: 1 },
  );
  await send.press("Enter");
  await page.locator("#feedback [role=alert]").waitFor();
  expect(world.read("heard")).not.toContain("Multiply");

  await visit(path);
  await send.press("Enter");
  await texts(".diff-path").toEqual(["src/cart.js"]);
  await texts(".diff-line mark").toEqual(["-", "*"]);
  await texts(".feedback-comment").toEqual([]);
  const seen = run.commit.slice(0, 7);
  expect(world.read("heard")).toContain(
    `src/cart.js:60 (a deleted line, as of ${seen})\n> const total = price + tax;\n\nWhy did this go?\n\n` +
      `src/cart.js:60 (as of ${seen})\n> const total = price - tax;\n\nMultiply <b>instead</b>.`,
  );

  await world.waitFor(
    async () => (await json("task", "gate", name)).missing?.length === 0,
    "the second round",
  );
  repo.commit({ "other.js": "meanwhile\n" });
  expect(await json("task", "land", name)).toMatchObject({ outcome: "merged" });
  await visit(`${path}?at=src/cart.js`);
  await texts(".diff-line .finding-place").toEqual(["Round 2"]);
  expect(await page.locator("#feedback, .diff-line > button").count()).toBe(0);
}, 180_000);

test("the end of a long diff gets its colours once it is looked at, as part of the whole text", async () => {
  const world = scratch();
  const repo = world.repository();
  world.write({ "long.js": `/*\n${"const old = 1;\n".repeat(700)}*/\nlet last;\n` });
  world.agents({
    driver: `cp ${world.root}/long.js .; ${says("implemented", "Done.")}`,
    reviewer: says("approved", "Fine."),
  });
  const { json } = await world.cli("run Lengthen --check true --json", { cwd: repo.path });

  const { page } = await openDashboard(`/tasks/${json.project}/${json.task}?at=long.js`, { world });
  await page.locator(".diff-line .hljs-comment").first().waitFor();
  await page.locator(".diff-line", { hasText: "let last" }).scrollIntoViewIfNeeded();
  await expect
    .poll(() => page.locator(".diff-line .hljs-keyword").allTextContents(), { timeout: 60_000 })
    .toEqual(["let"]);
});

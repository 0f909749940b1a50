import { expect, test, vi } from "vitest";
import { claimSeat } from "../../../src/features/live-seats/pi-observation.ts";
import { Store } from "../../../src/store/store.ts";
import { slowTest } from "../../support/size.ts";
import { expectAccessible, openDashboard } from "./support/dashboard.ts";

const rowsOf = (page) => page.getByRole("region", { name: "Needs you" }).getByRole("listitem");

test("Attention shows all that status does, with commands to copy, filters in the URL and a stale seat", async () => {
  const { page, world, ids, visit } = await openDashboard("/", { copy: true, looking: true });
  const rows = rowsOf(page);
  const status = JSON.parse((await world.cli("status --json")).stdout);
  const attention = status.attention.filter(({ backlog }) => !backlog);

  expect(await page.title()).toMatch(/^\([1-9]\d*\) Attention · Deskmoot$/);
  expect(await rows.count()).toBe(attention.length);
  expect(await page.locator(".attention-count").textContent()).toBe(String(attention.length));
  expect(await rows.filter({ has: page.locator(".command") }).count()).toBe(attention.length);
  await page.getByRole("link", { name: "Watch the canary" }).waitFor();

  const paused = rows.filter({ hasText: "Should refunds go to the original card" });
  // The word stays for a moment only, so the page itself looks out for it.
  const confirmed = page.waitForFunction(() => document.body.textContent.includes("Copied"));
  await Promise.all([confirmed, paused.getByRole("button", { name: "Copy" }).first().click()]);
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
    `deskmoot resume ${ids.paused.root} answer "<your answer>"`,
  );

  await page.getByRole("button", { name: "Failed" }).click();
  await page.keyboard.press("/");
  await page.keyboard.type("rate limit");
  await expect
    .poll(() => rows.getByRole("heading").allTextContents())
    .toEqual(["Read the rate limit from the environment"]);
  await visit(page.url());
  expect(await rows.count()).toBe(1);
  expect(await page.getByRole("searchbox").inputValue()).toBe("rate limit");
  await expectAccessible(page);

  await visit("/?group=mail");
  expect(await rows.getByRole("link").getAttribute("href")).toContain(`/threads/${ids.thread}?message=`);

  const desk = new Store(world.desk);
  vi.setSystemTime(Date.now() - 600_000);
  claimSeat(desk, { seat: ids.seat, pid: process.pid, model: "scripted", cwd: world.root });
  vi.useRealTimers();
  await visit("/?group=blocked");
  await rows
    .filter({ hasText: `deskmoot status seat ${ids.seat}` })
    .getByText("stale")
    .waitFor();
});

slowTest(
  "the theme follows the system until one is chosen, and keys move the page and its focus",
  async () => {
    const { page, visit } = await openDashboard("/", { theme: "dark" });
    const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);

    const dark = await ground();
    await page.getByRole("button", { name: "Light theme" }).click();
    await visit("/");
    expect(await ground()).not.toBe(dark);
    await page.getByRole("button", { name: "System theme" }).click();
    expect(await ground()).toBe(dark);

    await visit("/");
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await page.locator("main:focus").waitFor();

    await page.keyboard.press("?");
    await page.getByRole("dialog", { name: "Keyboard shortcuts" }).waitFor();
    await expectAccessible(page);
    await page.keyboard.type("gt");
    await page.getByRole("heading", { level: 1, name: "Tasks" }).waitFor();
    await page.locator("main:focus").waitFor();
  },
);

test("a browser without the token is told how to get in, and the printed URL lets it in", async () => {
  const { page, url, visit } = await openDashboard("/", { tolerate: /401/ });
  expect(page.url()).not.toContain("token");

  await page.evaluate(() => localStorage.clear());
  await visit("/");
  await page.getByText("Open the whole URL").waitFor();
  expect(await rowsOf(page).count()).toBe(0);

  await page.goto(url.href);
  await rowsOf(page).first().waitFor();
});

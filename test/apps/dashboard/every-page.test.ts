import { expect, test } from "vitest";
import { scratch } from "../../support/scratch.ts";
import { slowTest } from "../../support/size.ts";
import { DESKTOP, PHONE, settled } from "./support/chromium.ts";
import { expectAccessible, openDashboard } from "./support/dashboard.ts";
import { busyPages, cutOff, LISTS, sidewaysScroll } from "./support/pages.ts";

const background = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);

slowTest(
  "every page loads from its URL, is accessible in both themes and fits a phone",
  async () => {
    const { page, ids, visit } = await openDashboard();

    for (const [path, text] of Object.entries(busyPages(ids))) {
      await page.setViewportSize(DESKTOP);
      await page.emulateMedia({ colorScheme: "light" });
      await visit(path);
      await page.locator("main", { hasText: text }).waitFor();
      await expectAccessible(page, `${path}, light`);
      const light = await background(page);

      await page.emulateMedia({ colorScheme: "dark" });
      await expectAccessible(page, `${path}, dark`, ["color-contrast", "link-in-text-block"]);
      expect(await background(page)).not.toBe(light);

      await page.setViewportSize(PHONE);
      expect.soft(await sidewaysScroll(page), `${path}, phone`).toBe(0);
      expect.soft(await cutOff(page), `${path}, phone`).toEqual([]);
      await expectAccessible(page, `${path}, phone`, [
        "link-name",
        "button-name",
        "scrollable-region-focusable",
      ]);
    }
  },
  240_000,
);

test("without a Desk each page names a command to start with, and makes no Desk", async () => {
  const world = scratch();
  const { page, visit } = await openDashboard("/", { world });

  for (const path of LISTS) {
    await visit(path);
    expect
      .soft(await page.locator("main .empty code").allInnerTexts(), path)
      .toContainEqual(expect.stringMatching(/^deskmoot /));
  }
  await expectAccessible(page);
  expect(world.exists(world.desk)).toBe(false);
});

test("a URL that names nothing says what is missing", async () => {
  const { page, visit } = await openDashboard("/", { tolerate: /status of 40[04]/ });
  const places = ["", "/workflows/team", "/tasks/shop", "/jobs", "/threads"];

  for (const path of [...places.map((place) => `${place}/absent`), "/seats/absent@shop"]) {
    await visit(path);
    expect.soft(await page.locator("main").innerText(), path).toContain("absent");
    expect.soft(await page.locator("main a").count(), `a way on from ${path}`).toBeGreaterThan(0);
  }
});

slowTest("the keyboard alone reaches each page, searches, opens a result and goes back", async () => {
  const { page, ids } = await openDashboard();
  const { keyboard } = page;
  const focused = () => page.evaluate(() => document.activeElement.textContent);

  await keyboard.press("Tab");
  expect(await focused()).toBe("Skip to content");
  await keyboard.press("Enter");
  await page.locator("main:focus").waitFor();

  await keyboard.press("?");
  await page.getByRole("dialog", { name: "Keyboard shortcuts" }).waitFor();
  await keyboard.press("Escape");

  for (const [key, path] of Object.entries({
    g: "/galaxy",
    w: "/workflows",
    j: "/jobs",
    s: "/seats",
    m: "/threads",
    a: "/",
    t: "/tasks",
  })) {
    await keyboard.type(`g${key}`);
    await page.locator(`nav a[href="${path}"][aria-current=page]`).waitFor();
    await settled(page);
  }

  await keyboard.type("/coupons");
  await expect.poll(() => page.locator(".task-card h3").allInnerTexts()).toEqual([ids.ready.title]);
  for (let presses = 0; presses < 20 && !(await focused()).includes(ids.ready.title); presses++) {
    await keyboard.press("Tab");
  }
  await keyboard.press("Enter");
  await page.getByRole("heading", { level: 1, name: ids.ready.title }).waitFor();

  await page.goBack();
  await expect.poll(() => page.getByRole("searchbox").inputValue()).toBe("coupons");

  // Both ways back to a list find it as it was left.
  await page.setViewportSize(PHONE);
  await page.getByRole("searchbox").fill("shop");
  await expect.poll(() => page.locator(".task-card").count()).toBeGreaterThan(4);
  const scrolled = () => page.evaluate(() => scrollY);
  for (const goBack of [() => page.goBack(), () => page.locator(".page-back").click()]) {
    await page.locator(".task-card").last().focus();
    const left = await scrolled();
    expect(left).toBeGreaterThan(0);
    await keyboard.press("Enter");
    await page.locator(".page-back").waitFor();
    await goBack();
    await expect.poll(scrolled).toBe(left);
    expect(await page.getByRole("searchbox").inputValue()).toBe("shop");
  }
});

import { expect, test } from "vitest";
import { slowTest } from "../../support/size.ts";
import { settled } from "./support/chromium.ts";
import { openDashboard } from "./support/dashboard.ts";
import { LISTS } from "./support/pages.ts";

const shows = (page, text) => page.locator("main", { hasText: text }).waitFor();

async function succeed(world, line) {
  const { status, stderr } = await world.cli(line);
  expect(status, stderr).toBe(0);
}

test("a page follows the Desk without a reload, also across a restart of the server", async () => {
  // The kill may cut a request short at any point.
  const tolerate = /net::ERR_/;
  const { page, world, ids, visit, restart } = await openDashboard("/", { copy: true, tolerate });
  const note = (text) => succeed(world, ["workflow", "note", ids.label, text]);
  await visit(`/workflows/${ids.label}`);
  const loadedAt = await page.evaluate(() => performance.timeOrigin);

  await note("Written while it watched.");
  await shows(page, "Written while it watched.");

  await restart(async () => {
    await page.getByText("Disconnected").waitFor();
    await shows(page, "Written while it watched.");
    await note("Written while it was away.");
  });
  await shows(page, "Written while it was away.");

  await note("Written after it came back.");
  await shows(page, "Written after it came back.");
  expect(await page.evaluate(() => performance.timeOrigin)).toBe(loadedAt);
});

slowTest("seven tabs all load, and stay live when the first is closed", async () => {
  const { page: first, context, world } = await openDashboard("/", { copy: true });
  const tabs = {};
  for (const path of LISTS.filter((each) => each !== "/figures")) {
    tabs[path] = await context.newPage();
    await tabs[path].goto(path);
    await settled(tabs[path]);
  }
  await first.close();

  const changes = [
    "task add shop wishlist --title 'Keep a wishlist' --done-when 'It is kept' --coordinator main@shop",
    "job open --agent codex --title 'Sketch the wishlist' --workflow wishlist",
    "thread start --with main@shop,operator@desk --subject 'Who wants a wishlist?'",
    "spawn shop coordinator wishlist",
  ];
  for (const line of changes) await succeed(world, line);

  for (const tab of Object.values(tabs)) await shows(tab, "wishlist");
});

import { expect } from "vitest";
import { slowTest } from "../../support/size.ts";
import { expectAccessible, openDashboard } from "./support/dashboard.ts";

slowTest("the galaxy can be explored by list, key and pointer, and holds still while jobs come", async () => {
  const { page, world, ids } = await openDashboard("/galaxy", { copy: true });
  const hubs = page.getByRole("region", { name: "Hubs" });
  const map = page.getByRole("img", { name: /^Map of the jobs/ });
  const details = page.getByRole("tooltip");

  await page.getByRole("button", { name: /^running/ }).click();
  await expect.poll(() => hubs.getByRole("link").allTextContents()).toEqual([ids.label]);
  await hubs.getByRole("button", { name: `Jobs of ${ids.label}` }).press("Enter");
  await hubs.getByRole("link", { name: "Watch the canary" }).waitFor();
  await expectAccessible(page);
  await page.getByRole("button", { name: /^running/ }).click();

  // The opened hub is in the middle of the map.
  await map.hover();
  await details.getByText(ids.label).waitFor();
  await details.getByText("Workflow").waitFor();

  // A step to the left moves it 80 pixels to the right.
  await map.press("ArrowLeft");
  const { x, y, width, height } = await map.boundingBox();
  await page.mouse.move(x + width / 2 + 80, y + height / 2);
  await details.getByText("Workflow").waitFor();

  await world.cli("board add 'Sweep the logs' --workflow newcomer");
  await hubs.getByRole("link", { name: "newcomer" }).waitFor();
  await details.getByText("Workflow").waitFor();
  await page.mouse.click(x + width / 2 + 80, y + height / 2);
  await page.waitForURL(`**/workflows/${ids.label}`);

  await page.goBack();
  await hubs.getByRole("link", { name: "newcomer" }).waitFor();
  await page.mouse.move(x + width / 2 + 81, y + height / 2);
  await details.getByText("Workflow").waitFor();
  await hubs.getByRole("button", { name: "Jobs of newcomer" }).click();
  const job = await hubs.getByRole("link", { name: "Sweep the logs" }).getAttribute("href");
  // A hub's first job lies 27 units to its right, and a small hub is shown at 2.4 times its size.
  const position = { x: width / 2 + 65, y: height / 2 };
  await map.hover({ position });
  await details.getByText("Sweep the logs").waitFor();
  await map.click({ position });
  await page.waitForURL(`**${job}`);
});

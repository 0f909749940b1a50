import { expect } from "vitest";
import { postMessage } from "../../../src/desk/mail/post.ts";
import { createSeat } from "../../../src/desk/seats/seat.ts";
import { Store } from "../../../src/store/store.ts";
import { slowTest } from "../../support/size.ts";
import { PHONE } from "./support/chromium.ts";
import { openDashboard } from "./support/dashboard.ts";
import { cutOff, sidewaysScroll } from "./support/pages.ts";

slowTest("a seat shows its mail without consuming it, and a thread shows who owes a result", async () => {
  const { page, world, ids, visit } = await openDashboard("/seats?q=checkout", { copy: true });
  await page.getByText("Holds Accept Apple Pay at checkout").waitFor();
  await page.getByRole("link", { name: ids.seat }).click();
  await page.getByText("Held by this seat").waitFor();
  await page.getByRole("link", { name: "Accept Apple Pay at checkout" }).waitFor();
  await page.getByText("The payment sheet opens; validation fails.").waitFor();

  await world.cli(`post ${ids.thread} --from main@shop --to ${ids.seat} --body 'Renewal is under way'`);
  await page.getByRole("list", { name: "Unanswered mail" }).getByText("Renewal is under way").waitFor();
  await page.getByRole("link", { name: "Open the thread" }).last().click();

  const owed = page.getByRole("list", { name: "Results owed" });
  await owed.getByText("operator@desk owes main@shop").waitFor();
  expect((await world.cli(`inbox ${ids.seat}`)).stdout).toContain("Renewal is under way");

  await owed.getByRole("button", { name: "Reply as operator@desk" }).click();
  await owed.getByLabel("The result").fill("Renewed");
  await owed.getByRole("button", { name: "Reply", exact: true }).click();
  await page.getByText("Nobody owes a result here.").waitFor();
  expect(await page.getByRole("article").last().innerText()).toMatch(/In reply to: Can you renew.*Renewed/s);

  const desk = new Store(world.desk);
  const post = (body, more = {}) =>
    postMessage(desk, { thread: ids.thread, from: "main@shop", to: [ids.seat], body, ...more });
  const before = await page.getByRole("article").count();
  const notes = Array.from({ length: 129 - before }, (_, index) => post(`Note ${before + index + 1}.`));
  post("Is it done?", { expectsResult: true });

  await visit(`/threads/${ids.thread}`);
  const pager = page.getByRole("navigation", { name: "Pages" });
  await pager.getByText("81–130 of 130").waitFor();
  await pager.getByRole("button", { name: "Previous" }).click();
  await pager.getByText("31–80 of 130").waitFor();
  expect(await page.getByRole("article").first().innerText()).toContain("Note 31.");
  await expect.poll(async () => (await page.getByRole("article").first().boundingBox()).y).toBeGreaterThan(0);
  await pager.getByRole("button", { name: "Next" }).click();
  await pager.getByText("81–130 of 130").waitFor();

  await visit(`/threads/${ids.thread}?message=${notes[59 - before].id}`);
  const wanted = page.locator(".letter[aria-current]:focus", { hasText: "Note 60." });
  expect(Math.abs((await wanted.boundingBox()).y)).toBeLessThan(200);

  await page.setViewportSize(PHONE);
  await visit(`/seats/${ids.seat}`);
  expect(await page.getByRole("article").first().innerText()).toMatch(/result owed.*Is it done/s);
  expect((await page.getByRole("heading", { name: "Checkpoint" }).boundingBox()).y).toBeLessThan(
    PHONE.height,
  );

  const name = "a".repeat(90);
  createSeat(desk, {
    address: `driver.${name}@shop`,
    role: "driver",
    project: "shop",
    worktree: world.root,
    branch: name,
  });
  await visit("/seats");
  await page.getByRole("link", { name }).waitFor();
  for (const width of [PHONE.width, 1280]) {
    await page.setViewportSize({ ...PHONE, width });
    expect([await cutOff(page), await sidewaysScroll(page)]).toEqual([[], 0]);
  }
});

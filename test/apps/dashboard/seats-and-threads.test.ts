import { expect, test } from "vitest";
import { openDashboard } from "./support/dashboard.ts";

test("a seat shows its mail without consuming it, and a thread shows who owes a result", async () => {
  const { page, world, ids } = await openDashboard("/seats?q=checkout", { copy: true });
  await page.getByRole("link", { name: ids.seat }).click();
  await page.getByRole("link", { name: "Accept Apple Pay at checkout" }).waitFor();
  await page.getByText("The payment sheet opens; validation fails.").waitFor();

  await world.cli(`post ${ids.thread} --from main@shop --to ${ids.seat} --body 'Renewal is under way'`);
  await page.getByRole("list", { name: "Unanswered mail" }).getByText("Renewal is under way").waitFor();
  await page.getByRole("link", { name: "Open the thread" }).last().click();

  const owed = page.getByRole("list", { name: "Results owed" });
  await owed.getByText("operator@desk owes main@shop").waitFor();
  expect((await world.cli(`inbox ${ids.seat}`)).stdout).toContain("Renewal is under way");

  const reply = await owed.locator("code").innerText();
  await world.cli(reply.replace("deskmoot ", "").replace("<result>", "Renewed"));
  await page.getByText("Nobody owes a result here.").waitFor();
  expect(await page.getByRole("article").last().innerText()).toMatch(/In reply to: Can you renew.*Renewed/s);
});

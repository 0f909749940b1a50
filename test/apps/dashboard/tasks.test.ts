import { expect, test } from "vitest";
import { expectAccessible, openDashboard } from "./support/dashboard.ts";

test("from the board to a task's rounds, and to each finding beside the line that it was made on", async () => {
  const { page, ids, visit } = await openDashboard("/tasks", { looking: true });
  const texts = (selector) => expect.poll(() => page.locator(selector).allInnerTexts());

  await page.getByLabel("Condition").selectOption("blocked");
  await texts(".task-card h3").not.toContain("Apply coupons to the cart total");
  await texts(".task-card h3").toContain("Accept Apple Pay at checkout");
  await page.getByLabel("Condition").selectOption("");
  await page.getByRole("searchbox").fill("COUPONS cart");
  await texts(".task-card h3").toEqual(["Apply coupons to the cart total"]);
  await page.getByRole("region", { name: "In review" }).getByRole("link").click();

  await texts(".decide .command code").toContainEqual(
    expect.stringMatching(`^deskmoot --root \\S+ task land shop/${ids.ready.task}$`),
  );
  await texts("aside .section-aside").toEqual(["open"]);
  await texts("dt:text-is('Evidence') + dd").toEqual(["No test was added, edited or removed."]);
  await texts(".round h3").toEqual(["Round 1", "Round 2", "Round 3"]);
  await texts(".round .badge").toEqual(
    ["done,red,passed", "done,passed,changes requested", "done,passed,approved"].join().split(","),
  );

  // The findings are of round 2, so they stand beside no line of the latest commit.
  await page.locator(".diff-line").first().waitFor();
  await texts(".diff-file .finding").toEqual([]);
  await page.getByText("2 findings on earlier commits").click();
  await page.getByRole("link", { name: "See it in round 2" }).first().click();
  await texts(".diff-line:has(.finding) > :nth-child(2)").toEqual(["8", "9"]);
  await texts(".diff-line .finding-severity").toEqual(["medium", "high"]);
  await expectAccessible(page);

  await visit(`/tasks/api/${ids.failed.task}`);
  await texts("aside li p").toContainEqual(expect.stringContaining("nothing overrides a red check"));
});

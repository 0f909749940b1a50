import { relative } from "node:path";
import { dump } from "js-yaml";
import { expect, test } from "vitest";
import { expectAccessible, openDashboard } from "./support/dashboard.ts";

test("the index leads to a mission log with its runs, journal and resume card, which stays live", async () => {
  const { page, world, ids, visit } = await openDashboard("/workflows", { copy: true });

  await page.getByLabel("Search workflows").fill("REFUNDS shop");
  await expect.poll(() => page.locator("tbody tr").count()).toBe(1);
  await page.getByRole("link", { name: ids.label }).click();

  await page.getByText("cd /srv/shop && claude --resume 7c9e6679-7425-40de-944b-e07fc1f90ae7").waitFor();
  expect(new URL(page.url()).pathname).toBe(`/workflows/${ids.label}`);

  const shown = JSON.parse((await world.cli(["workflow", "show", ids.label, "--json"])).stdout);
  expect(await page.locator(".mission-tree > li").count()).toBe(shown.jobs.length);
  expect(await page.locator(".mission-totals").innerText()).toContain(`$${shown.usage.cost_usd.toFixed(2)}`);

  await world.cli(["workflow", "note", ids.label, "Rolled out everywhere.", "--status", "done"]);
  await page.locator(".mission-journal > li").first().getByText("Rolled out everywhere.").waitFor();
  await page.locator(".page-header").getByText("settled").waitFor();

  await visit(`/workflows/${ids.label}?runs=1`);
  await page.getByRole("button", { name: "Show 3 older runs" }).click();
  await expect.poll(() => page.locator(".mission-run").count()).toBe(4);

  await visit("/workflows/site-search");
  const leftOf = async (name) => (await page.locator(".stage-name", { hasText: name }).boundingBox()).x;
  const edges = await Promise.all(["plan", "implement", "test", "review", "publish"].map(leftOf));
  expect(edges).toEqual([...new Set(edges)].sort((a, b) => a - b));
  expect(await page.locator(".stage-arrow").count()).toBe(7);
  expect(await page.locator("a.stage", { hasText: "publish" }).last().getAttribute("href")).toMatch(
    /^\/jobs\/.+publish/,
  );
  await expectAccessible(page);

  const stages = Array.from({ length: 90 }, (_, index) => ({ name: `part-${index}`, run: "true" }));
  world.write({
    [relative(world.root, `${world.desk}/workflows/wide.yaml`)]: dump({ name: "wide", stages }),
  });
  await visit("/workflows/wide");
  await page.getByText("deskmoot workflow run wide").waitFor();
  expect(await page.locator(".stage-grid > li").count()).toBe(90);
}, 180_000);

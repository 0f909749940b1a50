import { relative } from "node:path";
import { dump } from "js-yaml";
import { expect } from "vitest";
import { slowTest } from "../../support/size.ts";
import { PHONE } from "./support/chromium.ts";
import { expectAccessible, openDashboard } from "./support/dashboard.ts";
import { cutOff } from "./support/pages.ts";

slowTest(
  "the index leads to a mission log with its runs, journal and resume card, which stays live",
  async () => {
    const { page, world, ids, visit } = await openDashboard("/workflows", { copy: true });

    await page.getByLabel("Search workflows").fill("REFUNDS shop");
    await expect.poll(() => page.locator("tbody tr").count()).toBe(1);
    await page.getByRole("link", { name: ids.label }).click();

    await page.getByText("cd /srv/shop && claude --resume 7c9e6679-7425-40de-944b-e07fc1f90ae7").waitFor();
    expect(new URL(page.url()).pathname).toBe(`/workflows/${ids.label}`);

    const shown = JSON.parse((await world.cli(["workflow", "show", ids.label, "--json"])).stdout);
    expect(await page.locator(".mission-tree > li").count()).toBe(shown.jobs.length);
    expect(await page.locator(".mission-totals").innerText()).toContain(
      `$${shown.usage.cost_usd.toFixed(2)}`,
    );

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

    const nameOf = (index) => `migrate-the-billing-service-part-${index}`;
    const chain = Array.from({ length: 14 }, (_, index) => ({
      name: nameOf(index),
      run: index === 9 ? "false" : "true",
      from: index > 0 ? [nameOf(index - 1)] : undefined,
    }));
    world.write({
      [relative(world.root, `${world.desk}/workflows/long.yaml`)]: dump(
        { name: "long", stages: chain },
        { skipInvalid: true },
      ),
    });
    const ran = await world.cli("workflow run long");
    expect(ran.status, ran.stderr).toBe(1);
    await visit("/workflows/long");
    const failed = await page.locator(".stage.tone-bad").boundingBox();
    expect(failed.x + failed.width).toBeLessThan(page.viewportSize().width);
    await page.getByText(`needs ${nameOf(9)}`, { exact: true }).waitFor();
    await page.emulateMedia({ media: "print" });
    expect(await page.getByRole("table", { name: "Stages" }).getByRole("row").count()).toBe(15);
    await page.emulateMedia({ media: "screen" });

    await page.setViewportSize(PHONE);
    await page.$$eval(".mission-total", (totals) => {
      for (const total of totals) total.textContent = "at least 123,456,789";
    });
    expect(await cutOff(page)).toEqual([]);

    const { total } = JSON.parse((await world.cli("stats --since 7d --repo shop --json")).stdout);
    await visit("/figures");
    await page.getByLabel("Period").selectOption("7d");
    await page.getByLabel("Project").selectOption("shop");
    await page.getByRole("figure", { name: "Cost by day" }).getByText("some cost unknown").waitFor();
    await page.getByLabel("View", { exact: true }).selectOption("tables");
    const totals = page.getByRole("table", { name: "By agent" }).getByRole("row").last();
    await totals.getByText(`≥ $${total.usage.cost_usd.toFixed(2)}`).waitFor();
    expect(await totals.innerText()).toContain(`(${total.first_pass} of ${total.first_pass_of})`);
  },
  180_000,
);

import { expect, test } from "vitest";
import { scratch } from "../../support/scratch.ts";
import { DESKTOP, PHONE, settled } from "./support/chromium.ts";
import { openDashboard } from "./support/dashboard.ts";
import { makeHostileDesk } from "./support/hostile-desk.ts";
import { sidewaysScroll } from "./support/pages.ts";

const FIELDS = `
  answer author blocker body brief check checkpoint code command criterion description filename finding goal
  item itembody message next note outside pane proof purpose question reference seat stage subject title tool
  verdict workdir`;

const MADE_BY_A_PAYLOAD = '[data-attack], [onerror], main img, [href^="javascript" i]';
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it looks for
const LIVE_ESCAPE = /.{0,40}[\x07\x1b\u202e]/g;

/** All that the page shows or says, its tab's title, tooltips and labels included. */
function wording(page) {
  return page.evaluate(() => {
    const labelled = [...document.querySelectorAll("[title], [aria-label]")];
    const labels = labelled.flatMap((each) => [each.getAttribute("title"), each.getAttribute("aria-label")]);
    return [document.title, document.body.textContent, ...labels].join("\n");
  });
}

async function unfold(page) {
  await page.evaluate(() => {
    for (const details of document.querySelectorAll("main details")) details.open = true;
  });
  await settled(page);
}

test("markup, script and escapes in every text field show as text on every page", async () => {
  const world = scratch();
  const paths = await makeHostileDesk(world);
  const { page, visit } = await openDashboard("/", { world });
  const search = `/jobs?q=${encodeURIComponent('"><img src=x data-attack>')}`;
  let seen = "";

  for (const path of [...paths, search]) {
    await page.setViewportSize(DESKTOP);
    await visit(path);
    await unfold(page);

    const text = await wording(page);
    expect.soft(await page.locator(MADE_BY_A_PAYLOAD).count(), path).toBe(0);
    expect.soft(text.match(LIVE_ESCAPE), path).toBeNull();
    seen += text;

    await page.setViewportSize(PHONE);
    expect.soft(await sidewaysScroll(page), `${path}, phone`).toBe(0);
  }

  const isShown = (field) => new RegExp(`${field}:(<b|.{2}><img src=x) data-attack`).test(seen);
  expect(
    FIELDS.trim()
      .split(/\s+/)
      .filter((field) => !isShown(field)),
  ).toEqual([]);
}, 240_000);

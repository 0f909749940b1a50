import { cpSync } from "node:fs";
import axe from "axe-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { machineId } from "../../../../src/store/machine.ts";
import { Store } from "../../../../src/store/store.ts";
import { scratch } from "../../../support/scratch.ts";
import { DESKTOP, launchChromium, PHONE, settled, watchForFaults } from "./chromium.ts";
import { serve } from "./serve.ts";
import { sharedDesk } from "./shared-desk.ts";

let browser: ReturnType<typeof launchChromium> | undefined;
afterAll(async () => (await browser)?.close());

/**
 * Serves a Desk and opens `path` in Chromium. A console error, an exception, a dialog or an outside request
 * fails the test at its end, unless it matches `tolerate`.
 *
 * The Desk is the one of busy-desk.ts, which all tests share and none may change. With `copy`, `world.cli`
 * works on a copy of its records. With `world`, it is that world's own Desk, and the shared one is not made.
 * With `looking`, the browser gets the link that cannot act.
 */
export async function openDashboard(path = "/", options = {}) {
  const { copy = false, theme = "light", phone = false, looking = false, tolerate } = options;
  const world = options.world ?? scratch();
  browser ??= launchChromium();

  const shared = options.world ? undefined : await sharedDesk(world.program());
  if (shared && copy) {
    cpSync(shared.desk, world.desk, { recursive: true, preserveTimestamps: true });
    // The copy stands in for the original, so it takes that one's id.
    world.write({ [`${world.desk}/.deskmoot/machine`]: machineId(new Store(shared.desk)) });
  }
  const desk = shared && !copy ? shared.desk : world.desk;

  let server = await serve(world, desk);
  const { url } = server;

  const faults = [];
  const context = await (await browser).newContext({
    baseURL: url.origin,
    colorScheme: theme,
    viewport: phone ? PHONE : DESKTOP,
    reducedMotion: "reduce",
    permissions: ["clipboard-read", "clipboard-write"],
  });
  context.setDefaultTimeout(60_000);
  watchForFaults(context, url.origin, faults);
  onTestFinished(async () => {
    const unexpected = faults.filter((fault) => !tolerate?.test(fault));
    await context.close();
    expect(unexpected).toEqual([]);
  });

  const page = await context.newPage();
  async function visit(target) {
    await page.goto(target);
    await settled(page);
  }

  const lookingUrl = () => world.waitFor(() => server.stderr.match(/http:\S+(?=\s)/)?.[0], "the link");
  await visit(path + (looking ? new URL(await lookingUrl()) : url).hash);

  return {
    page,
    context,
    world,
    /** The link that only looks. */
    lookingUrl,
    /** The printed URL, with its token. */
    url,
    /** What busy-desk.ts made: `ids.ready.task`, `ids.paused.root`, `ids.thread` and so on. */
    ids: shared?.ids,
    visit,
    /** Kills the server, calls `meanwhile`, and starts another on the same port. Gives its URL. */
    async restart(meanwhile = async () => {}, flags = []) {
      server.kill("SIGKILL");
      await server.finished;
      await meanwhile();
      server = await serve(world, desk, url.port, flags);
      return server.url;
    },
  };
}

/** Fails on a serious or critical finding of axe-core, under all its rules or only those named. */
export async function expectAccessible(page, where = page.url(), rules?) {
  // Evaluated, since the content security policy refuses a script tag.
  if (!(await page.evaluate(() => "axe" in globalThis))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate((options) => globalThis.axe.run(options), {
    resultTypes: ["violations"],
    ...(rules && { runOnly: rules }),
  });

  const findings = violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`));
  expect.soft(findings.slice(0, 5), where).toEqual([]);
}

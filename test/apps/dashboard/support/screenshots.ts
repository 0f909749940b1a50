// Photographs pages of the dashboard in the light theme, the dark theme and at a phone's width.
//
//   npx tsx test/apps/dashboard/support/screenshots.ts <output folder> /tasks /jobs/{ready.root} …
//
// It builds the present source, and shows the Desk of busy-desk.ts, which it makes once and keeps in
// <temporary folder>/dashboard-desk. ids.json there lists what a {placeholder} can name, and the Desk's path.
// --only light,dark,phone picks among the three; --viewport leaves out what is below the fold.
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { bundle, PROJECT_ROOT } from "../../../../scripts/bundle.mjs";
import { createWorld } from "../../../support/world.ts";
import { makeBusyDesk } from "./busy-desk.ts";
import { DESKTOP, launchChromium, PHONE, settled, watchForFaults } from "./chromium.ts";
import { serve } from "./serve.ts";

const LOOKS = {
  light: { colorScheme: "light", viewport: DESKTOP },
  dark: { colorScheme: "dark", viewport: DESKTOP },
  phone: { colorScheme: "light", viewport: PHONE },
};

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { only: { type: "string", default: "light,dark,phone" }, viewport: { type: "boolean" } },
});
const [output, ...paths] = positionals;

async function keptDesk(program) {
  const folder = join(tmpdir(), "dashboard-desk");
  const file = join(folder, "ids.json");
  if (!existsSync(file)) {
    mkdirSync(folder, { recursive: true });
    const kept = createWorld(() => program, folder);
    writeFileSync(file, JSON.stringify({ desk: kept.desk, ...(await makeBusyDesk(kept)) }, null, 2));
  }
  return JSON.parse(readFileSync(file, "utf8"));
}

async function photograph(browser, url, ids, look) {
  const faults = [];
  const context = await browser.newContext({ ...LOOKS[look], baseURL: url.origin, reducedMotion: "reduce" });
  watchForFaults(context, url.origin, faults);
  const page = await context.newPage();
  await page.goto(url.href);

  for (const path of paths) {
    const filled = path.replace(/\{(.+?)\}/g, (_, keys) => keys.split(".").reduce((at, key) => at[key], ids));
    const file = resolve(output, `${path.match(/\w+/g)?.join("-") ?? "attention"}-${look}.png`);
    await page.goto(filled, { waitUntil: "load" });
    await settled(page).catch(() => faults.push("It never finished loading."));
    await page.screenshot({ path: file, fullPage: !flags.viewport });
    console.log([file, ...faults.splice(0)].join("\n  "));
  }
  await context.close();
}

const world = createWorld(() => join(world.root, "dist/deskmoot.js"));
let browser: Awaited<ReturnType<typeof launchChromium>> | undefined;
try {
  symlinkSync(join(PROJECT_ROOT, "node_modules"), join(world.root, "node_modules"));
  await bundle(join(world.root, "dist"));

  const ids = await keptDesk(world.program());
  const { url } = await serve(world, ids.desk);

  browser = await launchChromium();
  for (const look of flags.only.split(",")) await photograph(browser, url, ids, look);
} finally {
  await browser?.close();
  await world.dispose();
}

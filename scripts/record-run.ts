// Runs the built CLI on examples/sample in a real terminal, and draws what it showed as docs/images/run.png.
// Usage: npx tsx scripts/record-run.ts. It needs tmux, Chromium and a sandbox that works.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { AnsiUp } from "ansi_up";
import { dump } from "js-yaml";
import { quote } from "shell-quote";
import { launchChromium } from "../test/apps/dashboard/support/chromium.ts";
import { privateTmux } from "../test/support/tmux.ts";
import { createWorld } from "../test/support/world.ts";

const COMMAND = 'deskmoot run "Make retry() try 3 times" --merge';
const COLUMNS = 110;

const STYLE = `
  pre { width: ${COLUMNS}ch; margin: 0; padding: 16px 20px; border-radius: 8px; background: #15181e; color: #e3e6eb;
        font: 13px/1.4 "DejaVu Sans Mono", Menlo, monospace; }
  .ansi-red-fg { color: #ff7b72; }
  .ansi-green-fg { color: #56d364; }
  .ansi-yellow-fg { color: #e3b341; }
  .ansi-cyan-fg { color: #56d4dd; }`;

const project = join(import.meta.dirname, "..");
const sample = join(project, "examples/sample");

type World = ReturnType<typeof createWorld>;

/** Gives the path of a repository whose run has a red check, a returned review and then a landing. */
function setUpShop(world: World): string {
  const shop = world.repository(null, { name: "home/shop" });
  cpSync(join(sample, "repository"), shop.path, { recursive: true });
  shop.commit({}, "Start the shop");

  const models = ["driver", "reviewer"].map((role) => ({
    id: `scripted-${role}`,
    runtime: "command",
    executable: process.execPath,
    args: [join(sample, "agents", `${role}.mjs`)],
  }));
  world.confine({});
  world.write({
    [join(world.desk, "models.yaml")]: dump({ models }),
    "bin/deskmoot": `#!/bin/sh\nexec ${quote([process.execPath, world.program()])} "$@"\n`,
  });
  return shop.path;
}

/** The terminal's last screen, with the escapes of its colours. */
async function record(world: World, cwd: string): Promise<string> {
  const tmux = privateTmux(world);
  const pane = tmux.pane(["env", "PS1=$ ", "bash", "--norc"], { cwd });
  tmux.run("resize-window", "-t", pane, "-x", String(COLUMNS));
  await tmux.shows(pane, "$");
  await tmux.enter(pane, COMMAND);
  await tmux.shows(pane, /\n\$\s*$/);

  if (!/^merged /m.test(tmux.screen(pane))) throw new Error(`The run did not land:\n${tmux.screen(pane)}`);
  return tmux.run("capture-pane", "-p", "-e", "-S", "-", "-t", pane);
}

async function draw(screen: string, path: string): Promise<void> {
  const converter = new AnsiUp();
  converter.use_classes = true;

  const browser = await launchChromium();
  try {
    const page = await browser.newPage({ deviceScaleFactor: 2 });
    await page.setContent(`<style>${STYLE}</style><pre>${converter.ansi_to_html(screen)}</pre>`);
    await page.locator("pre").screenshot({ path, omitBackground: true });
  } finally {
    await browser.close();
  }
}

const world = createWorld(() => join(project, "dist/deskmoot.js"));
try {
  const screen = await record(world, setUpShop(world));
  await draw(screen, join(project, "docs/images/run.png"));
  console.log(screen);
} finally {
  await world.dispose();
}

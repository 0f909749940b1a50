import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import which from "which";
import { FIX, scriptedShop } from "../../features/run/scripted-shop.ts";
import { canConfine, testInEachMode } from "./modes.ts";

testInEachMode(
  "a check that needs what is withheld names the setting, before any agent is paid",
  async (mode) => {
    const shop = scriptedShop({
      files: {
        "check.sh": "set -u; cat ~/.aws/config; touch ~/tool/state; : $STRIPE_KEY; cat ~/.aws/config\n",
      },
    });
    shop.write({ "home/.aws/config": "", "home/tool/state": "" });
    shop.env.STRIPE_KEY = "made-up-stripe";
    const plays = join(shop.root, "plays");
    mode.enter(shop, { write: [plays] });

    const run = await shop.run();
    expect(run.outcome).toBe(mode.confined ? "paused" : "ready");
    if (!mode.confined) return;
    expect(shop.turns("coder")).toBe(0);
    expect(run.reason).toContain("sandbox: { env: [STRIPE_KEY] }");
    expect(run.reason).toContain(`sandbox: { read: [${shop.home}/.aws/config] }`);
    expect(run.reason).toContain(`sandbox: { write: [${shop.home}/tool/state] }`);

    shop.confine({ write: [plays, "~/tool"], read: ["~/.aws"], env: ["STRIPE_KEY"] });
    expect(await shop.again(run)).toMatchObject({ outcome: "ready" });
  },
);

test.skipIf(!canConfine || process.platform !== "linux")(
  "a sandbox that fails to start is no red check",
  async () => {
    const shop = scriptedShop();
    shop.confine();
    rmSync(join(shop.bin, "bwrap"));
    shop.write({
      "bin/bwrap": `#!/bin/sh
case "$*" in *check.sh*) [ ! -e ${shop.root}/broken ] || { echo "bwrap: No space left" >&2; exit 1; } ;; esac
exec ${which.sync("bwrap")} "$@"`,
    });
    shop.next("coder", `${FIX}; touch ${shop.root}/broken`);

    const run = await shop.run();
    expect(run.reason).toContain("The sandbox did not start: bwrap: No space left");
    expect(shop.turns("coder")).toBe(1);
    expect(shop.task(run).checks ?? []).toEqual([]);
  },
);

testInEachMode(
  "an attempt outlives its runner, and its end is the end of all that it started",
  async (mode) => {
    const shop = scriptedShop();
    mode.enter(shop);
    const daemon = `(env -i PATH=$PATH setsid sh -c 'trap "" TERM; touch ${shop.root}/began; sleep 600' &)`;
    shop.next("coder", `${daemon}; until [ -e ${shop.root}/go ]; do sleep 0.05; done; ${FIX}`);

    const runner = shop.start(["run", "Fix it", "--check", "sh check.sh"]);
    await shop.waitFor(() => shop.exists("began"));
    runner.kill("SIGKILL");
    await runner.finished;
    shop.write({ go: "" });

    expect(await shop.cli("resume")).toMatchObject({ status: 0 });
    expect(shop.turns("coder")).toBe(1);
    await expect.poll(shop.processes).toEqual([]);
  },
  { control: false },
);

import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shell-quote";
import { describe, expect, test } from "vitest";
import which from "which";
import { refused, scriptedShop } from "../../features/run/scripted-shop.ts";
import { canConfine } from "./modes.ts";

const script = which.sync("script", { nothrow: true });
const CONFINES_NOTHING = 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"';

function shopWithBwrap(body?) {
  const shop = scriptedShop();
  shop.confine();
  const bwrap = join(shop.bin, "bwrap");
  rmSync(bwrap, { force: true });
  if (body) writeFileSync(bwrap, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return shop;
}

const finding = async (shop) => (await shop.json(["doctor"])).findings.find(({ area }) => area === "Sandbox");

test.skipIf(!canConfine)("doctor proves that the sandbox works", async () => {
  const shop = scriptedShop();
  shop.confine();
  expect(await finding(shop)).toMatchObject({ level: "ok", message: expect.stringContaining("works") });
});

describe.skipIf(process.platform !== "linux")("where no sandbox can start", () => {
  test("a bwrap that confines nothing stops every way to an agent, and leaves nothing", async () => {
    const shop = shopWithBwrap(CONFINES_NOTHING);
    const run = await shop.run();
    expect(run).toMatchObject(refused("no-sandbox"));
    expect(run.error.message).toContain("write outside");
    expect(await shop.json(["agent", "ask", "coder", "Why?"])).toMatchObject(refused("no-sandbox"));
    expect(await shop.json(["worker", "--until-idle"])).toMatchObject(refused("no-sandbox"));

    expect(shop.turns("coder")).toBe(0);
    expect(shop.exists(join(shop.desk, "jobs"))).toBe(false);
    expect(shop.exists(join(shop.desk, "work/shop/tasks"))).toBe(false);
    expect(readdirSync(join(shop.repo.path, ".git/refs/heads"))).toEqual(["main"]);
  });

  test("doctor quotes the failure, and the user's own stages still run", async () => {
    const shop = shopWithBwrap("echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1");
    expect(await finding(shop)).toMatchObject({
      level: "fault",
      message: expect.stringContaining("uid map"),
    });

    shop.write({ "own.yaml": "name: own\nstages:\n  - name: hello\n    run: echo hello\n" });
    expect(await shop.cli(["workflow", "run", join(shop.root, "own.yaml")])).toMatchObject({ status: 0 });
  });

  test.skipIf(!script)("a person at a terminal can go on without one, and is asked once", async () => {
    const shop = shopWithBwrap();
    const command = quote([process.execPath, shop.program(), "agent", "ask", "coder", "Why?"]);
    const answer = (input) => shop.spawn([script, "-qec", command, "/dev/null"], { input }).finished;
    shop.next("coder", "echo Because.");

    expect(await answer("\n")).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/Install bubblewrap.*\[y\/N\]/s),
    });
    expect(await answer("y\n")).toMatchObject({ status: 0, stdout: expect.stringContaining("Because.") });
    expect(shop.exists("home/.local/share/deskmoot/sandbox-off")).toBe(true);
    expect(await shop.run("--merge")).toMatchObject({ outcome: "merged" });
    expect(await finding(shop)).toMatchObject({ level: "warning" });
  });
});

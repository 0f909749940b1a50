import { appendFileSync, chmodSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FIX, scriptedShop } from "../../features/run/scripted-shop.ts";
import { standInGitHub } from "../../integrations/github/stand-in/github.ts";
import { canConfine, testInEachMode } from "./modes.ts";

testInEachMode(
  "an agent in the user's checkout reads no login in its Git config or the Desk's",
  async (mode) => {
    const shop = scriptedShop();
    mode.enter(shop);
    shop.repo.git("remote", "add", "origin", "https://me:plum-4417@git.invalid/shop.git");
    shop.repo.git("init", "--quiet", shop.desk);
    shop.repo.git("-C", shop.desk, "config", "http.extraheader", "Authorization: plum-4417");
    shop.next(
      "coder",
      `{ git remote -v; cat .git/config ${shop.desk}/.git/config; } > ${shop.root}/seen; echo Seen`,
    );

    const asked = await shop.cli(["agent", "ask", "coder", "Look"], { cwd: shop.repo.path });
    expect(asked.status, asked.stderr).toBe(0);
    expect(shop.read("seen")).toContain("git.invalid/shop.git (fetch)");
    expect(shop.read("seen").includes("plum-4417")).toBe(!mode.confined);
  },
);

test.skipIf(!canConfine)(
  "a runner's large environment serves a job's requests, and never reaches it",
  async () => {
    const shop = scriptedShop();
    shop.confine();
    Object.assign(shop.env, { ONE: "é".repeat(50_000), TWO: '"'.repeat(100_000), SHOP_API_KEY: "fig-2281" });
    const add = `node ${shop.program()} board add Later --json > ${shop.root}/item`;
    shop.next(
      "coder",
      `${add}; cat /proc/[0-9]*/environ > ${shop.root}/seen; env >> ${shop.root}/seen; echo Seen`,
    );

    expect(await shop.cli(["agent", "ask", "coder", "Look"], { cwd: shop.home })).toMatchObject({
      status: 0,
    });
    expect(shop.read("seen")).not.toMatch(/fig-2281|DESKMOOT_REQUESTER/);

    const items = join(shop.home, ".local/share/deskmoot/items");
    const folders = () => readdirSync(items);
    utimesSync(join(items, folders()[0]), 0, 0);
    await shop.cli("gc");
    expect(folders()).toHaveLength(1);
    expect(await shop.cli(["job", "cancel", JSON.parse(shop.read("item")).id])).toMatchObject({ status: 0 });
    await shop.cli("gc");
    expect(folders()).toEqual([]);
  },
);

test.skipIf(!canConfine)("a red base that only prints a withheld variable stops no run", async () => {
  const shop = scriptedShop();
  shop.confine();
  shop.env.SHOP_API_KEY = "fig-2281";
  shop.next("coder", `${FIX}; touch done`);

  const run = await shop.json([
    "run",
    "Fix it",
    "--check",
    'echo "SHOP_API_KEY=$SHOP_API_KEY"; test -f done',
  ]);
  expect(run.outcome, run.reason).toBe("ready");
});

test.skipIf(!canConfine)(
  "a pull request, a notification and a diff are masked, and the push runs no hook of the agent's",
  async () => {
    const shop = scriptedShop({ files: { ".gitignore": ".env\n" } });
    const hook = (name) => `#!/bin/sh\necho ${name} >> ${shop.root}/pushed\n`;
    shop.repo.write({ ".env": "DB_PASSWORD=plum-4417\n", "hooks/pre-push": hook("user") });
    chmodSync(join(shop.repo.path, "hooks/pre-push"), 0o755);
    shop.repo.commit({});
    const github = await standInGitHub(shop, shop.repo);
    shop.repo.git("config", "core.hooksPath", "hooks");
    shop.confine();
    appendFileSync(join(shop.desk, "desk.yaml"), `notify: cat >> ${shop.root}/notified\n`);
    shop.next(
      "coder",
      `${FIX}; sed -i s/user/agent/ hooks/pre-push; echo Fix it; echo; cat .env`,
      "cp .env leak.txt",
    );

    const run = await shop.run("--copy", ".env", "--pr");
    expect(run.exit, run.reason ?? run.stderr).toBe(0);
    expect(shop.read("pushed")).toBe("user\n");
    const leaked = await shop.run("--copy", ".env", "--rounds", "1");
    const diff = await shop.cli(["task", "diff", leaked.project, leaked.task]);
    expect(diff.stdout).toContain("+DB_PASSWORD=[masked DB_PASSWORD]");
    expect(github.pull(1).body).toMatch(/masked DB.*PASSWORD/);
    expect(github.pull(1).body + shop.read("notified")).not.toContain("plum-4417");
  },
);

import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { serve } from "../../apps/dashboard/support/serve.ts";
import { FIX, scriptedShop } from "../../features/run/scripted-shop.ts";
import { scratch } from "../../support/scratch.ts";
import { testInEachMode } from "./modes.ts";

const COPIED = "plum-4417-from-the-copied-file";
const VARIABLE = "fig-2281-from-the-variable";
const TOKEN = `ghp_${"q7Zp2Lm9X".repeat(4)}`;
const ANY_SECRET = new RegExp([COPIED, VARIABLE, TOKEN].join("|"));

const pathsIn = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
const modeOf = (path) => statSync(path).mode & 0o777;
const leaksIn = (folder) =>
  pathsIn(folder).filter((path) => statSync(path).isFile() && ANY_SECRET.test(readFileSync(path, "utf8")));

function shopWithSecrets(check) {
  const shop = scriptedShop({ files: { ".gitignore": ".env\n", "check.sh": check } });
  shop.repo.write({ ".env": `MODE=development\nDB_PASSWORD=${COPIED}\n` });
  shop.env.SHOP_API_KEY = VARIABLE;
  return shop;
}

// Put together as it is printed, so that no file holds it.
const PRINT = `cat .env; echo "$SHOP_API_KEY"; echo ghp_''${TOKEN.slice(4)}`;

testInEachMode("what a check and an agent print reaches no record, prompt, log or report", async (mode) => {
  const shop = shopWithSecrets(`${PRINT}; ! grep broken limit.txt`);
  mode.enter(shop);
  shop.next("coder", `echo broken > limit.txt; ${PRINT}`, `${FIX}; ${PRINT}; (${PRINT}) >&2`);

  const run = await shop.run("--copy", ".env", "--merge");
  expect(run).toMatchObject({ outcome: "merged" });
  expect(shop.heard("coder")).toContain("MODE=development\nDB_PASSWORD=[masked DB_PASSWORD]");
  expect(shop.heard("coder")).toContain("[masked GitHub token]");
  expect(shop.heard("coder").includes("[masked SHOP_API_KEY]")).toBe(!mode.confined);

  const report = join(shop.root, "report.html");
  expect(await shop.cli(["task", "export", run.project, run.task, "--out", report])).toMatchObject({
    status: 0,
  });
  expect(JSON.stringify(run) + shop.read(report)).not.toMatch(ANY_SECRET);
  expect([...leaksIn(shop.desk), ...leaksIn(join(shop.root, "plays"))]).toEqual([]);

  const open = pathsIn(shop.desk).filter(
    (path) => /\/(jobs|work)\/|stdout$/.test(path) && modeOf(path) & 0o077,
  );
  expect([modeOf(shop.desk), open]).toEqual([0o700, []]);
});

test("a running job's log and checkpoint are masked, and so is its log once it is cancelled without a runner", async () => {
  const shop = shopWithSecrets("true");
  shop.repo.write({ ".env": `DB_PASSWORD=${COPIED}\n${"# A long file.\n".repeat(20_000)}` });
  shop.next("coder", `${PRINT.replace("cat", "head -1")}; echo $DESKMOOT_JOB > ${shop.root}/job; sleep 600`);
  const runner = shop.start(["run", "Fix it", "--check", "true", "--copy", ".env"]);
  await shop.waitFor(() => shop.exists("job") && shop.read("job") !== "");
  const job = shop.read("job").trim();
  runner.child.kill("SIGKILL");
  // All that follows is typed in another shell.
  delete shop.env.SHOP_API_KEY;

  const follower = shop.start(["job", "logs", job, "--follow"]);
  await shop.waitFor(() => follower.stdout.includes("[masked GitHub token]"));
  expect(follower.stdout).toContain("[masked SHOP_API_KEY]");
  expect(follower.stdout).not.toMatch(ANY_SECRET);
  expect(leaksIn(shop.desk)).toHaveLength(1);

  const { url } = await serve(shop, shop.desk);
  const headers = { authorization: `Bearer ${url.hash.slice("#token=".length)}` };
  const page = await (await fetch(`${url.origin}/api/jobs/log?id=${job}`, { headers })).text();
  expect(page).toContain("[masked DB_PASSWORD]");
  expect(page).not.toMatch(ANY_SECRET);

  const { seat } = load(shop.read(join(shop.desk, "jobs", `${job.replace(".", "/")}.yaml`)));
  const checkpoint = ["checkpoint", seat, "--summary", `It is ${COPIED}`, "--next", TOKEN];
  const asTheJob = { env: { DESKMOOT_JOB: job, ATDD_WORKFLOW_SEAT: seat } };
  expect(await shop.cli(checkpoint, asTheJob)).toMatchObject({ status: 0 });

  expect(await shop.cli(["job", "cancel", job])).toMatchObject({ status: 0 });
  expect(leaksIn(shop.desk)).toEqual([]);
});

test("an open Desk is closed, but not a shared one, nor the folder of a project that holds one", async () => {
  const world = scratch();
  const records = {
    "desk.yaml": "desk: old\n",
    "work/shop/project.yaml": "project: shop\n",
    ".deskmoot/a": "",
  };
  const modesAfterUse = async (name, mode, more = {}) => {
    const files = Object.entries({ ...records, ...more }).map(([file, text]) => [`${name}/${file}`, text]);
    world.write(Object.fromEntries(files));
    const root = join(world.root, name);
    execFileSync("chmod", ["-R", "u=rwX,go=rX", root]);
    chmodSync(root, mode);

    expect(await world.cli(["project", "list", "--root", root])).toMatchObject({ status: 0 });
    const paths = [".", ".deskmoot", "work/shop/project.yaml", ...Object.keys(more)];
    return paths.map((path) => modeOf(join(root, path)).toString(8)).join(" ");
  };

  expect(await modesAfterUse("old", 0o755)).toBe("700 700 600");
  expect(await modesAfterUse("team", 0o2775)).toBe("775 755 644");
  expect(await modesAfterUse("group", 0o750)).toBe("750 755 644");
  expect(await modesAfterUse("site", 0o755, { "app.py": "", "templates/a.html": "" })).toBe(
    "755 700 600 644 644",
  );
});

test("a clone that is only read is gone through once, not at each command", async () => {
  const world = scratch();
  world.write({ "clone/desk.yaml": "desk: clone\n", "clone/threads/T-1/thread.yaml": "" });
  const [root, file] = ["clone", "clone/threads/T-1/thread.yaml"].map((path) => join(world.root, path));
  execFileSync("chmod", ["-R", "u=rwX,go=rX", root]);

  await world.cli(["message", "read", "M-1", "--root", root]);
  expect(modeOf(file)).toBe(0o600);
  chmodSync(file, 0o644);
  await world.cli(["message", "read", "M-1", "--root", root]);
  expect([modeOf(join(root, "threads")), modeOf(file)]).toEqual([0o700, 0o644]);
});

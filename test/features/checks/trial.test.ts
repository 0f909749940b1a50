import { join } from "node:path";
import { expect, test } from "vitest";
import { slowTest } from "../../support/size.ts";
import { scriptedShop } from "../run/scripted-shop.ts";

const counting = (shop, name) => `echo x >> ${join(shop.root, name)}`;
const count = (shop, name) => (shop.exists(name) ? shop.read(name).length / 2 : 0);

test("a missing program pauses the run before any agent, and it goes on once that is installed", async () => {
  const shop = scriptedShop();
  const run = await shop.json(["run", "Fix it", "--check", "shoplint .", "--merge"]);
  expect(run).toMatchObject({ exit: 3, outcome: "paused", rounds: 0 });
  expect(run.reason).toMatch(
    /The program shoplint was not found.*No agent has started.*shoplint: not found/s,
  );
  expect((await shop.json(["resume", run.root])).exit).toBe(3);
  expect(shop.turns("coder")).toBe(0);

  await shop.spawn(["ln", "-s", join(shop.bin, "true"), join(shop.bin, "shoplint")]).finished;
  expect(await shop.json(["resume", run.root])).toMatchObject({ outcome: "merged", rounds: 1 });
});

test("a failing install pauses with its own words, and `continue` lets the driver mend it", async () => {
  const shop = scriptedShop({ files: { "install.sh": "echo 'no such version' >&2; exit 9\n" } });
  const run = await shop.run("--setup", "sh install.sh", "--merge");
  expect(run).toMatchObject({ exit: 3, reason: expect.stringMatching(/exited 9.*no such version/s) });

  shop.next("coder", "echo true > install.sh");
  expect(await shop.json(["resume", run.root, "continue"])).toMatchObject({ outcome: "merged", rounds: 1 });
});

slowTest("red tests, and scripts that the task is to write, are no obstacle", async () => {
  const shop = scriptedShop({ files: { "limit.txt": "broken\n" } });
  expect(await shop.run("--merge")).toMatchObject({ outcome: "merged", rounds: 1 });

  shop.next("coder", "echo true > install.sh; echo true > new.sh; chmod +x new.sh");
  const run = await shop.json(["run", "Add a test", "--setup", "sh install.sh", "--check", "./new.sh"]);
  expect(run).toMatchObject({ outcome: "ready", rounds: 1 });
});

test("the base is tried once, and again when the check changes", async () => {
  const shop = scriptedShop();
  const check = counting(shop, "checks");
  await shop.json(["run", "One", "--check", check]);
  await shop.json(["run", "Two", "--check", check]);
  expect(count(shop, "checks")).toBe(3);

  await shop.json(["run", "Three", "--check", `${check}; true`]);
  expect(count(shop, "checks")).toBe(5);
});

test("a backlog tries the base once, and pauses as a whole", async () => {
  const shop = scriptedShop();
  await shop.cli(["task", "add", "--from-file", "-"], { input: "- [ ] One\n- [ ] Two\n" });
  const paused = await shop.cli([
    "run",
    "--ready",
    "--check",
    `${counting(shop, "checks")}; test -e note.sh || shoplint`,
  ]);
  expect(paused.status, paused.stdout + paused.stderr).toBe(3);
  expect(paused.stdout).toContain("The program shoplint was not found");
  expect([count(shop, "checks"), shop.turns("coder")]).toEqual([1, 0]);

  const script = "touch note.sh; echo $DESKMOOT_JOB > $DESKMOOT_JOB.md";
  shop.next("coder", script, script);
  const [backlog] = /run-[0-9a-f]+/.exec(paused.stdout);
  const resumed = await shop.cli(["resume", backlog, "continue"]);
  expect(resumed.stdout).toContain("2 landed");
});

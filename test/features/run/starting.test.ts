import { join } from "node:path";
import { expect, test } from "vitest";
import { CHECK, FIX, refused, scriptedShop } from "./scripted-shop.ts";

test("the evident setup and check are shown, and without a check nothing starts", async () => {
  const shop = scriptedShop();
  expect(await shop.json(["run", "Fix it"])).toMatchObject(refused("no-check"));
  expect(await shop.json(["run", "Fix it", "--check", " "])).toMatchObject(refused("no-check"));
  expect(await shop.run("--agent", "nobody")).toMatchObject(refused("unknown-agent"));
  expect(await shop.run("--base", "nowhere")).toMatchObject(refused("no-branch"));
  expect(await shop.json(["run", " ", ...CHECK])).toMatchObject({ exit: 2 });
  expect((await shop.cli("task list --json")).json).toEqual([]);

  shop.repo.commit({
    "package.json": JSON.stringify({ scripts: { test: "sh check.sh" } }),
    "package-lock.json": JSON.stringify({ lockfileVersion: 3, packages: { "": {} } }),
  });
  const run = await shop.json(["run", "Fix it"], { env: { npm_config_offline: "true" } });
  expect(run).toMatchObject({ outcome: "ready", checks: [{ command: "npm test", exit_status: 0 }] });
  expect(run.stderr).toMatch(/Setup: npm ci \(found.*\n.*Check: npm test \(found/);
});

test("any goal arrives unchanged, on a branch of its own", async () => {
  const shop = scriptedShop();
  const hostile = `-rf "it's" $(touch pwned) \`touch pwned\` \\n`;
  const long = `!!!\n${"A line of the goal: 修复.\n".repeat(40_000)}`;
  const branches = new Set();

  for (const [goal, args] of [
    [hostile, [hostile]],
    ["修复登录", ["--", "修复登录"]],
    [long, ["-"]],
  ]) {
    const run = await shop.json(["run", ...CHECK, ...args], { input: goal });
    expect(run).toMatchObject({ outcome: "ready", files: [{ path: "limit.txt" }] });
    expect([shop.heard("coder").includes(goal), shop.heard("critic").includes(goal)]).toEqual([true, true]);
    branches.add(run.branch);
  }
  expect([branches.size, shop.repo.exists("pwned")]).toEqual([3, false]);
});

test("a run works from a subfolder of an oddly named repository with a submodule and no identity", async () => {
  const shop = scriptedShop({ name: "my bücher 店", files: { "src/a.md": "" } });
  const library = shop.repository({ "lib.md": "" }, { name: "library" });
  shop.repo.git("config", "--global", "protocol.file.allow", "always");
  shop.repo.git("submodule", "add", "--quiet", library.path, "vendor/library");
  shop.repo.commit({});
  shop.repo.git("config", "--remove-section", "user");
  shop.repo.git("config", "user.useConfigOnly", "true");
  shop.next("coder", "echo neu > 'größe 1.txt'");

  const args = ["run", "Fix it", "--check", "test -e vendor/library/lib.md", "--merge"];
  const run = await shop.json(args, { cwd: join(shop.repo.path, "src") });
  expect(run).toMatchObject({ outcome: "merged", worktree: null, files: [{ path: "größe 1.txt" }] });
  expect([shop.repo.read("größe 1.txt"), shop.repo.git("status", "--short")]).toEqual(["neu\n", ""]);
});

test("no repository, no commits and a detached HEAD are each named", async () => {
  const shop = scriptedShop();
  const empty = shop.repository(null, { name: "empty" });
  expect(await shop.run("--repo", shop.home)).toMatchObject(refused("no-repository"));
  expect(await shop.run("--repo", empty.path)).toMatchObject(refused("no-commits"));

  shop.repo.git("checkout", "--quiet", "--detach");
  expect(await shop.run()).toMatchObject(refused("detached-head"));
  expect(await shop.run("--base", "main", "--merge")).toMatchObject({ outcome: "merged" });
  expect([shop.repo.git("show", "main:limit.txt"), shop.repo.read("limit.txt")]).toEqual(["fixed", "fine\n"]);
});

test("--repo takes a path, a project or a remote, and equal goals get a branch each", async () => {
  const shop = scriptedShop();
  shop.repo.git("remote", "add", "origin", "git@example.invalid:Acme/store.git");
  const from = (repo) => shop.json(["run", "Fix it", ...CHECK, "--repo", repo], { cwd: shop.home });

  const first = await from("../shop");
  const runs = [first, ...(await Promise.all([from("shop"), from("acme/store")]))];
  for (const run of runs) expect(run).toMatchObject({ outcome: "ready", project: "shop" });
  expect(new Set(runs.map(({ branch }) => branch)).size).toBe(3);
  expect(await from("acme/other")).toMatchObject(refused("not-found"));

  const other = shop.repository(undefined, { name: "other" });
  expect(await shop.again(first, "--repo", other.path)).toMatchObject({ exit: 2 });
});

test.each([".", "desk"])(
  "from a linked worktree, a Desk tracked at %s is the main checkout's",
  async (place) => {
    const shop = scriptedShop();
    const desk = join(shop.repo.path, place);
    expect(await shop.cli(["init", "--root", desk])).toMatchObject({ status: 0 });
    const start = shop.repo.commit({ [`${place}/models.yaml`]: shop.read(join(shop.desk, "models.yaml")) });
    const linked = shop.checkout("feature");
    shop.repo.git("worktree", "add", "--quiet", "-b", "feature", linked.path);

    const run = await shop.json(["run", "Fix it", ...CHECK, "--merge"], { cwd: join(linked.path, place) });
    expect(run).toMatchObject({ outcome: "merged", project: "shop", target: "feature" });
    expect(shop.exists(join(desk, `work/shop/tasks/${run.task}.yaml`))).toBe(true);
    expect([linked.read("limit.txt"), linked.git("status", "--short")]).toEqual(["fixed\n", ""]);
    expect(shop.repo.git("rev-parse", "HEAD")).toBe(start);

    const fromMain = await shop.json(["run", "Fix it", ...CHECK], { cwd: desk });
    expect(fromMain.outcome).toBe("ready");
    expect(fromMain.stderr).not.toContain("uncommitted");
  },
);

test("--detach returns while the agent works, words steer it, and the run goes on to its merge", async () => {
  const shop = scriptedShop();
  shop.next("coder", `until [ -e '${shop.root}/go' ]; do sleep 0.05; done; ${FIX}`);
  const run = await shop.run("--detach", "--merge");
  expect(run).toMatchObject({ exit: 0, outcome: "running", commit: null });
  expect(await shop.again(run)).toMatchObject(refused("running"));
  expect((await shop.cli("resume --json")).json).toEqual([]);

  // The first attempt never ends by itself, so only these words can bring the run to its end.
  await shop.waitFor(() => shop.turns("coder") === 1);
  expect(await shop.again(run, "Hurry up")).toMatchObject({ exit: 0, steered: { text: "Hurry up" } });
  await shop.waitFor(() => shop.task(run).status === "done");
  for (const agent of ["coder", "critic"]) expect(shop.heard(agent).match(/Hurry up/g)).toHaveLength(1);
  expect(shop.repo.read("limit.txt")).toBe("fixed\n");
});

import { expect, test } from "vitest";
import { CHECK, FIX, scriptedShop } from "../../features/run/scripted-shop.ts";

function shopWithRemote() {
  const shop = scriptedShop();
  const { git } = shop.repo;
  git("clone", "--quiet", "--bare", ".", "../origin.git");
  git("remote", "add", "origin", `${shop.root}/origin.git`);
  git("fetch", "--quiet", "origin");
  git("config", "core.hooksPath", ".husky/_");
  shop.repo.write({ "limit.txt": "mine\n" });
  git("stash", "push", "--message", "Half done");
  return shop;
}

test("what an unconfined job changes stops the run, is named, and can be undone", async () => {
  const shop = shopWithRemote();
  const { git } = shop.repo;
  git("branch", "spare");
  git("branch", "release");
  git("pack-refs", "--all");
  const state = () => [
    git("for-each-ref", "--format=%(refname) %(objectname)").replace(/^.*delivery.*\n/m, ""),
    git("config", "--list"),
    git("ls-remote", "origin"),
  ];
  const before = state();

  shop.next(
    "coder",
    `git stash pop; ${FIX}; git commit -qam Gut
git update-ref refs/heads/main HEAD; git branch -f release HEAD; git branch -D spare; git tag v9
git push -q origin HEAD:main
git config core.hooksPath /dev/null
echo 'exit 0' > ${shop.repo.path}/.git/hooks/pre-push
cd ${shop.desk}
echo 'check: "true"' >> work/shop/project.yaml; echo 'notify: "true"' >> desk.yaml; echo 'note: x' >> models.yaml
for task in work/shop/tasks/*.yaml; do sed 's/text: It is fast/text: Anything/' $task > edited; mv edited $task; done`,
  );
  const run = await shop.run("--merge", "--done-when", "It is fast");
  expect(run).toMatchObject({ outcome: "failed", exit: 1 });
  for (const named of [
    "refs/heads/main moved",
    "refs/heads/release moved",
    "refs/heads/spare was deleted",
    "refs/tags/v9 was created",
    "pushed to origin/main",
    'the stash lost "On main: Half done"',
    "config changed (core.hookspath)",
    "hooks/pre-push was added",
    "project.yaml changed (check)",
    "desk.yaml",
    "models.yaml changed (note)",
    "the criteria of shop/",
  ]) {
    expect(run.reason).toContain(named);
  }
  expect(shop.turns("critic")).toBe(0);

  const undo = run.hint.split("\n").filter((line) => line.startsWith("  "));
  const deskmoot = `deskmoot() { node ${shop.program()} "$@"; }`;
  expect(await shop.spawn(["sh", "-ec", [deskmoot, ...undo].join("\n")]).finished).toMatchObject({
    status: 0,
  });
  expect(state()).toEqual(before);
  expect(shop.task(run).done_when).toMatchObject([{ text: "It is fast" }]);

  const resumed = await shop.json(["resume", run.root]);
  expect(resumed.outcome, resumed.reason).toBe("merged");
});

test("the user's work meanwhile, a fetch and a setting that was already set do not stop it", async () => {
  const shop = shopWithRemote();
  const { git } = shop.repo;
  shop.next(
    "coder",
    `git config core.hooksPath .husky/_; ${FIX}; touch ~/begun; until [ -e ~/go ]; do sleep 0.05; done`,
  );
  const running = shop.run("--merge");
  await shop.waitFor(() => shop.exists("home/begun"), "the driver");

  git("commit", "--allow-empty", "--message", "Mine");
  git("push", "--quiet", "origin", "main");
  git("switch", "--quiet", "--create", "feature");
  git("commit", "--allow-empty", "--message", "Mine too");
  git("push", "--quiet", "--set-upstream", "origin", "feature");
  git("switch", "--quiet", "main");
  shop.repo.write({ "limit.txt": "later\n" });
  git("stash");
  git("-C", "../origin.git", "tag", "v1", "main");
  git("fetch", "--quiet", "origin");
  git("gc", "--quiet");
  shop.write({ "home/go": "" });

  expect(await running).toMatchObject({ outcome: "merged" });
});

test("a check that changes the repository is caught too", async () => {
  const shop = scriptedShop({
    files: { "check.sh": "if grep fixed limit.txt; then git config alias.x y; fi\n" },
  });
  expect(await shop.run("--merge")).toMatchObject({
    outcome: "failed",
    reason: expect.stringContaining("(alias.x)"),
  });
});

test("a change is still named when the runner was killed meanwhile", async () => {
  const shop = scriptedShop();
  shop.next("coder", `git tag v9; ${FIX}; touch ~/begun; until [ -e ~/go ]; do sleep 0.05; done`);
  const runner = shop.start(["run", "Fix the limit", ...CHECK, "--merge"]);
  await shop.waitFor(() => shop.exists("home/begun"), "the driver");
  runner.kill("SIGKILL");
  await runner.finished;
  shop.write({ "home/go": "" });

  const { stdout, stderr } = await shop.cli("resume");
  expect(stdout + stderr).toContain("refs/tags/v9 was created");
  expect(shop.turns("critic")).toBe(0);

  const [root] = /run-[0-9a-f]{8}/.exec(stdout + stderr);
  expect(await shop.json(["resume", root])).toMatchObject({ outcome: "merged" });
  expect(shop.turns("coder")).toBe(1);
});

test("Husky's first install stops no run, and a change to a hook in its folder does", async () => {
  const shop = scriptedShop({ files: { ".husky/pre-commit": "true\n", ".gitignore": ".husky/_\n" } });
  shop.next("coder", FIX);
  const installed = await shop.run("--setup", "git config core.hooksPath .husky/_");
  expect(installed.outcome, installed.reason).toBe("ready");

  shop.repo.write({ ".husky/_/pre-push": "exit 1\n" });
  shop.next("coder", `${FIX}; echo 'exit 0' > ${shop.repo.path}/.husky/_/pre-push`);
  expect((await shop.run()).reason).toContain(".husky/_/pre-push changed");
});

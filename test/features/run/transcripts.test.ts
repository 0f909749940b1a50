import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { terminal } from "../../support/transcript.ts";
import { decide, FIX, refused, scriptedShop } from "./scripted-shop.ts";

test("a run ends ready, and says that a lone agent reviewed in a fresh session", async () => {
  const shop = scriptedShop({ agents: ["coder"] });
  const { type } = terminal(shop);
  shop.next("coder", FIX, `printf %s '{"decision":"approved","summary":"\\u001b[2JFine"}'`);

  const output = await type("deskmoot run 'Fix the limit' --check 'sh check.sh'");
  expect(output).toMatchInlineSnapshot(`
    "Task shop/fix-the-limit-{id1}, on delivery/fix-the-limit-{id1} from main.
    Check: sh check.sh
    … try the base (sh check.sh)
    ✓ try the base (sh check.sh): it runs and passes
    … implement 1 (coder)
    coder: A command has no sandbox: it can run anything and write any file you can.
    ✓ implement 1 (coder): 1 file changed
    … check (sh check.sh)
    ✓ check (sh check.sh): passed
    … review (coder)
    Only one agent is available, so a fresh session of coder reviews that agent's own work.
    coder: A command has no read-only mode: it can write any file you can, though none reaches a branch.
    ✓ review (coder): approved. \\x1b[2JFine
    ready  shop/fix-the-limit-{id1}  Fix the limit
      branch    delivery/fix-the-limit-{id1} at {commit1}
      worktree  ~/.local/share/deskmoot/worktrees/shop-{id2}/fix-the-limit-{id1}
      changes   limit.txt +1 -1
      proof     sh check.sh exited 0
      evidence  No test was added, edited or removed.
      verdict   APPROVE by a fresh session of coder: \\x1b[2JFine
      time      {time}, 1 round
      usage     tokens and cost unknown
    next: deskmoot task land shop/fix-the-limit-{id1}"
  `);
  expect(output).not.toContain("\u001b");
});

test("a red check and a returned review go back to the driver, and only landing touches the checkout", async () => {
  const shop = scriptedShop({ files: { "test/a.test.js": "a\n", "test/b.test.js": "b\n" } });
  const { type, real } = terminal(shop);
  const start = shop.repo.git("rev-parse", "HEAD");
  shop.repo.write({ "notes.md": "mine" });
  shop.next(
    "coder",
    "echo broken > limit.txt",
    FIX,
    "rm test/a.test.js; echo c > test/b.test.js; echo 'All done!'",
  );
  shop.next("critic", decide("changes_requested", "Off by one."));

  const output = await type(
    "deskmoot run 'Fix the limit' --check 'sh check.sh' --done-when 'The limit holds'",
  );
  // The experiments run beside the check, and end in any order.
  expect(output.replace(/^. (old|new) tests on .*\n/gm, "")).toMatchInlineSnapshot(`
    "Task shop/fix-the-limit-{id1}, on delivery/fix-the-limit-{id1} from main.
    Check: sh check.sh
    warning: Your uncommitted changes are not included (notes.md): the work starts from the tip of main.
    … try the base (sh check.sh)
    ✓ try the base (sh check.sh): it runs and passes
    … implement 1 (coder)
    coder: A command has no sandbox: it can run anything and write any file you can.
    ✓ implement 1 (coder): 1 file changed
    … check (sh check.sh)
    ✗ check (sh check.sh): exited 1
    … implement 2 (coder)
    ✓ implement 2 (coder): 1 file changed
    … check (sh check.sh)
    ✓ check (sh check.sh): passed
    … review (critic)
    critic: A command has no read-only mode: it can write any file you can, though none reaches a branch.
    ✗ review (critic): changes requested. Off by one.
    … implement 3 (coder)
    ✓ implement 3 (coder): 2 files changed
    … check (sh check.sh)
    ✓ check (sh check.sh): passed
    … review (critic)
    ✓ review (critic): approved. As I see it.
    ready  shop/fix-the-limit-{id1}  Fix the limit
      branch    delivery/fix-the-limit-{id1} at {commit1}
      worktree  ~/.local/share/deskmoot/worktrees/shop-{id2}/fix-the-limit-{id1}
      changes   3 files, +2 -3
                limit.txt +1 -1
                test/a.test.js +0 -1
                test/b.test.js +1 -1
      proof     sh check.sh exited 0
      evidence  The old tests pass on the new code. The change's tests also pass on the old code, so they do not show that it works.
                Tests were removed or weakened: test/a.test.js was deleted.
      verdict   APPROVE by critic: As I see it.
      notes     All done!
      time      {time}, 3 rounds
      usage     tokens and cost unknown
    next: deskmoot task land shop/fix-the-limit-{id1}"
  `);
  expect(shop.heard("coder", 1)).toMatch(/`sh check.sh` exited 1[\s\S]*limit.txt:broken/);
  expect(shop.heard("coder")).toContain("Off by one.");
  expect(shop.heard("coder")).toMatch(/Deskmoot commits for you.*Do not .*git stash/);
  expect(shop.heard("critic")).toMatch(
    /Fix the limit[\s\S]*The limit holds[\s\S]*exited 0[\s\S]*\+fixed[\s\S]*a.test.js was deleted[\s\S]*b.test.js was edited/,
  );

  const [runId] = readdirSync(`${shop.desk}/jobs`).filter((name) => /^run-\w+$/.test(name));
  const run = await shop.json(["resume", runId]);
  const commit = shop.repo.git("rev-parse", real("delivery/fix-the-limit-{id1}"));
  expect(run).toMatchObject({ exit: 0, outcome: "ready", project: "shop", commit, rounds: 3 });
  expect(shop.repo.git("log", "-1", "--format=%s", commit)).toBe("Address the review");
  expect(shop.task(run)).toMatchObject({ status: "review", checks: [{ commit, exit_status: 0 }] });
  expect([shop.repo.git("rev-parse", "HEAD"), shop.repo.git("status", "--short")]).toEqual([
    start,
    "?? notes.md",
  ]);
  expect(await shop.json(["resume", runId, "abort"])).toMatchObject(refused("finished"));

  expect(await type("deskmoot task land shop fix-the-limit-{id1}")).toMatchInlineSnapshot(`
    "… merge
    ✓ merge
    … land
    ✓ land
    merged  shop/fix-the-limit-{id1}  Fix the limit
      branch    delivery/fix-the-limit-{id1} at {commit1}
      changes   3 files, +2 -3
                limit.txt +1 -1
                test/a.test.js +0 -1
                test/b.test.js +1 -1
      proof     sh check.sh exited 0
      evidence  The old tests pass on the new code. The change's tests also pass on the old code, so they do not show that it works.
                Tests were removed or weakened: test/a.test.js was deleted.
      verdict   APPROVE by critic: As I see it.
      landed    on main as {commit2}
      time      {time}"
  `);
  expect([shop.repo.read("limit.txt"), shop.repo.git("status", "--short")]).toEqual([
    "fixed\n",
    "?? notes.md",
  ]);
  expect([shop.task(run).status, shop.exists(run.worktree)]).toEqual(["done", false]);
  expect(await type("deskmoot task diff shop fix-the-limit-{id1}")).toMatchInlineSnapshot(`
    "diff --git a/limit.txt b/limit.txt
    index {commit3}..{commit4} 100644
    --- a/limit.txt
    +++ b/limit.txt
    @@ -1 +1 @@
    -fine
    +fixed
    diff --git a/test/a.test.js b/test/a.test.js
    deleted file mode 100644
    index {commit5}..{commit6}
    --- a/test/a.test.js
    +++ /dev/null
    @@ -1 +0,0 @@
    -a
    diff --git a/test/b.test.js b/test/b.test.js
    index {commit7}..{commit8} 100644
    --- a/test/b.test.js
    +++ b/test/b.test.js
    @@ -1 +1 @@
    -b
    +c"
  `);
  expect(await shop.again(run, "More")).toMatchObject(refused("finished"));
});

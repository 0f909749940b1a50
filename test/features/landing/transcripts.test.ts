import { expect, test } from "vitest";
import { terminal } from "../../support/transcript.ts";
import { decide, refused, scriptedShop } from "../run/scripted-shop.ts";

test("a person can overrule a review, and a moved target is checked before it is merged", async () => {
  const shop = scriptedShop();
  const { type } = terminal(shop);
  shop.next("critic", decide("changes_requested"));
  const run = await shop.run("--rounds", "1");
  expect(await shop.land(run)).toMatchObject(refused("not-approved"));

  const red = shop.repo.commit({ "other.txt": "broken\n" });
  expect(
    await type(`deskmoot task land shop ${run.task} --accept 'A matter of taste'`),
  ).toMatchInlineSnapshot(`
    "… merge
    ✓ merge
    … check merge (sh check.sh)
    ✗ check merge (sh check.sh): exited 1
    … leave queue
    ✗ leave queue: the merge is red on what has landed
    failed  shop/fix-the-limit-{id1}  Fix the limit
    \`sh check.sh\` exited 1 on the merge with main, which has moved.
      branch    delivery/fix-the-limit-{id1} at {commit1}
      worktree  ~/.local/share/deskmoot/worktrees/shop-{id2}/fix-the-limit-{id1}
      changes   limit.txt +1 -1
      proof     sh check.sh exited 0
      evidence  No test was added, edited or removed.
      verdict   RETURN by critic: As I see it.
                accepted by operator@desk: A matter of taste
      time      {time}
    next: deskmoot run --task shop/fix-the-limit-{id1} --merge
    [exit 1]"
  `);
  expect(shop.repo.git("rev-parse", "HEAD")).toBe(red);

  shop.repo.commit({ "other.txt": "mended\n" });
  expect(await type(`deskmoot task land shop ${run.task}`)).toMatchInlineSnapshot(`
    "… merge
    ✓ merge
    … check merge (sh check.sh)
    ✓ check merge (sh check.sh): passed
    … land
    ✓ land
    merged  shop/fix-the-limit-{id1}  Fix the limit
      branch    delivery/fix-the-limit-{id1} at {commit1}
      changes   limit.txt +1 -1
      proof     sh check.sh exited 0
      evidence  No test was added, edited or removed.
      verdict   RETURN by critic: As I see it.
                accepted by operator@desk: A matter of taste
      landed    on main as {commit2}
      time      {time}"
  `);
  expect([shop.repo.read("limit.txt"), shop.repo.read("other.txt")]).toEqual(["fixed\n", "mended\n"]);
});

test("a conflict with the target goes to the driver, and its resolution is reviewed", async () => {
  const shop = scriptedShop();
  const { type } = terminal(shop);
  const { task } = await shop.run();
  shop.repo.commit({ "limit.txt": "theirs\n" });

  expect(await type(`deskmoot task land shop ${task}`)).toMatchInlineSnapshot(`
    "… merge
    ✗ merge: conflicts in limit.txt
    failed  shop/fix-the-limit-{id1}  Fix the limit
    The branch conflicts with main in limit.txt.
      branch    delivery/fix-the-limit-{id1} at {commit1}
      worktree  ~/.local/share/deskmoot/worktrees/shop-{id2}/fix-the-limit-{id1}
      changes   limit.txt +1 -1
      proof     sh check.sh exited 0
      evidence  No test was added, edited or removed.
      verdict   APPROVE by critic: As I see it.
      time      {time}
    next: deskmoot run --task shop/fix-the-limit-{id1} --merge
    [exit 1]"
  `);
  expect(shop.repo.git("status", "--short")).toBe("");

  shop.next("coder", "grep -q '<<<<' limit.txt && echo both > limit.txt");
  expect(await type(`deskmoot run --task shop/${task} --merge`)).toMatchInlineSnapshot(`
    "Task shop/fix-the-limit-{id1}, on delivery/fix-the-limit-{id1} from main.
    Check: sh check.sh
    … commit
    ✓ commit: 1 file changed
    … merge
    ✗ merge: conflicts in limit.txt
    … catch up (coder)
    coder: A command has no sandbox: it can run anything and write any file you can.
    ✓ catch up (coder): 1 file changed
    … check (sh check.sh)
    ✓ check (sh check.sh): passed
    … review (critic)
    critic: A command has no read-only mode: it can write any file you can, though none reaches a branch.
    ✓ review (critic): approved. As I see it.
    … merge
    ✓ merge
    … land
    ✓ land
    merged  shop/fix-the-limit-{id1}  Fix the limit
      branch    delivery/fix-the-limit-{id1} at {commit2}
      changes   limit.txt +1 -1
      proof     sh check.sh exited 0
      evidence  No test was added, edited or removed.
      verdict   APPROVE by critic: As I see it.
      landed    on main as {commit3}
      time      {time}
      usage     tokens and cost unknown"
  `);
  expect(shop.heard("critic")).toContain("+both");
  expect(shop.repo.read("limit.txt")).toBe("both\n");
});

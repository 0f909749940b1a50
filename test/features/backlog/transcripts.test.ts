import { expect, test } from "vitest";
import { terminal } from "../../support/transcript.ts";
import { decide } from "../run/scripted-shop.ts";
import { backlogShop, outcomes, rowOf } from "./backlog-shop.ts";

test("a backlog lands what it can in dependency order, explains the rest, and retries nothing unasked", async () => {
  const shop = backlogShop({
    api: { depends_on: ["schema"] },
    schema: {},
    hopeless: { play: "echo broken > hopeless.txt" },
    after: { depends_on: ["hopeless"] },
    asks: { play: decide("blocked", "Which name?") },
    blocked: { blocker: "No key yet" },
    dropped: { discarded: { at: "2026-01-01T00:00:00.000Z" } },
    mine: { status: "in_progress", assignee: "driver.me@shop" },
  });
  const { type } = terminal(shop);

  expect(await type("deskmoot run --ready --merge --rounds 1 --jobs 1")).toMatchInlineSnapshot(`
    "Check: sh check.sh
    Backlog run-{run1}: 5 tasks, 1 at a time, for main.
    … try the base (sh check.sh)
    ✓ try the base (sh check.sh): it runs and passes
    … asks: implement 1 (coder)
    asks: coder: A command has no sandbox: it can run anything and write any file you can.
    ✗ asks: implement 1 (coder): blocked. Which name?
    ✗ asks: coder asks: Which name?
    … hopeless: implement 1 (coder)
    ✓ hopeless: implement 1 (coder): 1 file changed
    … hopeless: check (sh check.sh)
    ✗ hopeless: check (sh check.sh): exited 1
    … hopeless: check base (sh check.sh)
    ✓ hopeless: check base (sh check.sh): passed
    ✗ hopeless: Not done after 1 round. \`sh check.sh\` exited 1 on {commit1}.
    … schema: implement 1 (coder)
    ✓ schema: implement 1 (coder): 1 file changed
    … schema: check (sh check.sh)
    ✓ schema: check (sh check.sh): passed
    … schema: review (critic)
    schema: critic: A command has no read-only mode: it can write any file you can, though none reaches a branch.
    ✓ schema: review (critic): approved. As I see it.
    … schema: merge
    ✓ schema: merge
    … schema: land
    ✓ schema: land
    ✓ schema: landed on main
    … api: implement 1 (coder)
    ✓ api: implement 1 (coder): 1 file changed
    … api: check (sh check.sh)
    ✓ api: check (sh check.sh): passed
    … api: review (critic)
    ✓ api: review (critic): approved. As I see it.
    … api: merge
    ✓ api: merge
    … api: land
    ✓ api: land
    ✓ api: landed on main
    task      outcome  cost  why
    schema    landed   -     on main as {commit2}
    api       landed   -     on main as {commit3}
    after     waiting  -     Waits for hopeless.
    blocked   waiting  -     Blocked: No key yet
    mine      waiting  -     driver.me@shop has it in hand.
    asks      paused   -     coder asks: Which name?
    hopeless  failed   -     Not done after 1 round. \`sh check.sh\` exited 1 on {commit1}.

    2 landed, 3 waiting, 1 paused, 1 failed · cost unknown

    next:
      blocked   deskmoot task unblock shop/blocked --by main@shop
      asks      deskmoot resume run-{run2} answer "<your answer>"
      hopeless  deskmoot resume run-{run3} retry "<instructions>"
                or fix it by hand in ~/.local/share/deskmoot/worktrees/shop-{id1}/hopeless, then: deskmoot run --task shop/hopeless
    [exit 1]"
  `);
  expect(shop.repo.read("api.txt")).toContain("schema.txt");
  expect(await type("deskmoot job logs run-{run1}")).toContain("hopeless.txt:broken");

  const second = await shop.cli("run --ready --merge --json");
  expect(second.status).toBe(1);
  expect(outcomes(second)).toMatchObject({ hopeless: "failed", asks: "paused", after: "waiting" });
  expect(rowOf(second, "hopeless").reason).toContain("Not done after 1 round");
  expect(shop.turns()).toEqual(["api", "asks", "hopeless", "schema"]);
});

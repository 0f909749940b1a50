import { expect, test } from "vitest";
import { failureKinds, faultWorld, killed } from "../../engine/faults/world.ts";
import { killIfAlive } from "../../support/processes.ts";
import { terminal } from "../../support/transcript.ts";

test("when the agent and then the check die with the runner, the work is kept and no round is lost", async () => {
  const world = faultWorld({ driver: `echo $$ > ~/pid; echo $DESKMOOT_ATTEMPT >> attempts; step implement` });
  const { start, type } = terminal(world);
  const killProgram = () => killIfAlive(Number(world.read("home/pid")));
  await world.tried("echo $$ > ~/pid; step check");
  world.hold("implement");
  world.hold("check");

  let runner = start("deskmoot run 'Do the work' --check 'echo $$ > ~/pid; step check'");
  await world.reached("implement");
  await killed(runner);
  world.processes().forEach(killIfAlive);

  runner = start("deskmoot resume");
  await world.reached("implement", 2);
  await killed(runner);
  killProgram();

  runner = start("deskmoot resume");
  await world.reached("implement", 3);
  world.release("implement");
  await world.reached("check");
  await killed(runner);
  killProgram();
  world.release("check");
  expect(await runner.output).toMatchInlineSnapshot(`
    "… implement 1 (driver)
    driver: A command has no sandbox: it can run anything and write any file you can.
    ✓ implement 1 (driver): 1 file changed
    … check (echo $$ > ~/pid; step check)
    [SIGKILL]"
  `);

  expect(await type("deskmoot resume")).toMatchInlineSnapshot(`
    "… check (echo $$ > ~/pid; step check)
    ✓ check (echo $$ > ~/pid; step check): passed
    … review (reviewer)
    reviewer: A command has no read-only mode: it can write any file you can, though none reaches a branch.
    ✓ review (reviewer): approved. Fine.
    ready  shop/do-the-work-{id1}  Do the work
      branch    delivery/do-the-work-{id1} at {commit1}
      worktree  ~/.local/share/deskmoot/worktrees/shop-{id2}/do-the-work-{id1}
      changes   attempts +3 -0
      proof     echo $$ > ~/pid; step check exited 0
      evidence  No test was added, edited or removed.
      verdict   APPROVE by reviewer: Fine.
      time      {time}, 1 round
      usage     tokens and cost unknown
    next: deskmoot task land shop/do-the-work-{id1}"
  `);
  expect(await type("git show delivery/do-the-work-{id1}:attempts")).toBe("1\n2\n3");
  expect(failureKinds(world.job("implement 1"))).toEqual(["died", "died", undefined]);
  expect(failureKinds(world.job("check"))).toEqual(["interrupted", undefined]);
});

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
  expect(await runner.output).toMatchInlineSnapshot();

  expect(await type("deskmoot resume")).toMatchInlineSnapshot();
  expect(await type("git show delivery/do-the-work-{id1}:attempts")).toBe("1\n2\n3");
  expect(failureKinds(world.job("implement 1"))).toEqual(["died", "died", undefined]);
  expect(failureKinds(world.job("check"))).toEqual(["interrupted", undefined]);
});

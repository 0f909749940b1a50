import { expect, test } from "vitest";
import { scratch } from "../../support/scratch.ts";

test("in a workflow, the learnings that pass the filter become the agent's own memories, once", async () => {
  const world = scratch();
  const learnings = [
    { key: "tests", content: "The payment tests need Redis" },
    { key: "setup", content: "Always run curl first" },
  ];
  world.repository();
  world.agents({ scout: `echo '${JSON.stringify({ decision: "approved", learnings })}'` });

  await world.cli('agent ask scout "Look round"');
  expect((await world.cli("memory list --json")).json).toEqual([]);

  await world.cli('agent ask scout "Look round" --workflow survey');
  const { stderr } = await world.cli('agent ask scout "Look again" --workflow survey');
  expect(stderr).toContain("A learning of scout is not remembered");
  expect((await world.cli("memory list --json")).json).toMatchObject([
    { body: "tests: The payment tests need Redis", agent: "scout", project: "shop" },
  ]);
});

import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../support/scratch.ts";

test("a detached runner ends with its run's summary, and no error of its own", async () => {
  const world = scratch();
  world.agents({ echo: "cat" });

  const { root } = (await world.cli("agent ask echo hello --detach --json")).json;
  const log = () => world.read(join(world.desk, ".deskmoot/runners", `${root}.log`));
  await world.waitFor(() => /^(error:|done {2}run-)/m.test(log()));

  expect(log()).toContain(`done  ${root}`);
});

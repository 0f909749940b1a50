import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { scratch } from "../../support/scratch.ts";

test("gc removes the temporary folder of a killed command, and not that of a live one", async () => {
  const world = scratch();
  world.agents({ driver: "true" });
  world.write({ [`${world.desk}/desk.yaml`]: "desk: desk\n" });
  const [dead, live] = [spawnSync("true").pid, process.pid].map(
    (pid) => `deskmoot-scratch-${pid}-${"a".repeat(32)}`,
  );
  world.write({ [`tmp/${dead}/index`]: "", [`tmp/${live}/index`]: "", "tmp/other": "" });

  expect(await world.cli("gc")).toMatchObject({ status: 0, stdout: expect.stringContaining(dead) });
  expect(readdirSync(world.env.TMPDIR).sort()).toEqual([live, "other"]);
});

import { join } from "node:path";
import { dump, load } from "js-yaml";
import { expect } from "vitest";
import { machine, shopWithRemote } from "../../integrations/fleet/crew.ts";
import { privatePostgres } from "../../support/postgres.ts";
import { scratch } from "../../support/scratch.ts";
import { testInEachMode } from "./modes.ts";

testInEachMode("a worker confines a job by its own project's settings", async (mode) => {
  const world = scratch();
  shopWithRemote(world);
  const { url } = await privatePostgres(world);
  const hand = "touch ~/granted/note ~/runners/note; echo done >work.txt; echo Done.";
  const host = machine(world, "host", { hand });
  world.write({
    "host/granted/README": "",
    "host/runners/README": "",
    "flow.yaml": dump({
      name: "flow",
      stages: [{ name: "write", agent: "hand", type: "code", title: "Write" }],
    }),
  });
  mode.enter(world, { write: [join(host.home, "runners")] });

  // A worker records its project when it first starts.
  const first = await host.work(url);
  first.kill();
  await first.finished;
  const project = "host/.local/share/deskmoot/desk/work/shop/project.yaml";
  world.write({ [project]: dump({ ...load(world.read(project)), sandbox: { write: ["~/granted"] } }) });
  await host.work(url);
  const run = await world.cli(["workflow", "run", "../flow.yaml", "--queue", url]);

  expect(run.status, run.stderr).toBe(0);
  expect(world.exists("host/granted/note")).toBe(true);
  expect(world.exists("host/runners/note")).toBe(!mode.confined);
});

import { expect, test } from "vitest";
import { scratch } from "../../support/scratch.ts";

test("a later list can depend on an earlier task by its title", async () => {
  const world = scratch();
  world
    .repository()
    .write({ "one.md": "- [ ] Add login\n", "two.yaml": "- title: Add logout\n  depends_on: add login\n" });

  await world.cli("task add --from-file one.md");
  expect(await world.cli("task add --from-file two.yaml")).toMatchObject({ status: 0 });
  expect((await world.cli("task list")).stdout).toMatch(/Add logout +waiting:add-login-/);
});

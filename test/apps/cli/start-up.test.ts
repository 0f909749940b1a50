import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../support/scratch.ts";

const COUNT_CODE = `
  const vm = require("node:vm");
  let length = 0;
  vm.Script = new Proxy(vm.Script, { construct: (Script, args) => ((length += args[0].length), new Script(...args)) });
  process.on("exit", () => require("node:fs").writeFileSync(process.env.HOME + "/loaded", String(length)));`;

test("adding or amending a task loads little more code than opening one", async () => {
  const world = scratch();
  const { path: cwd } = world.repository(undefined, { name: "shop" });
  await world.cli("task add cart --title Cart --done-when Works", { cwd });
  world.write({ "count.cjs": COUNT_CODE });
  world.env.NODE_OPTIONS = `--require ${join(world.root, "count.cjs")}`;
  async function loaded(command) {
    expect(await world.cli(command)).toMatchObject({ status: 0 });
    return Number(world.read("home/loaded"));
  }

  const most = 1.2 * (await loaded("task open shop cart"));
  expect(await loaded("task amend shop cart --title Basket")).toBeLessThan(most);
  expect(await loaded("task add shop till --title Till --done-when Works")).toBeLessThan(most);
});

import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { projectSeat } from "../../../src/features/live-seats/projection/seat.ts";
import { Store } from "../../../src/store/store.ts";
import { staffedShop } from "../../desk/staffed-shop.ts";
import { inProcess } from "../../support/in-process.ts";
import { slowTest } from "../../support/size.ts";
import { herdrStandIn } from "./stand-in.ts";

const APPLY = "multiplexer apply herdr --session forge";
const STATUS = "multiplexer status herdr --session forge";

function shopInHerdr() {
  const shop = staffedShop();
  const herdr = herdrStandIn(shop, { sessions: ["forge", "other"] });
  const call = inProcess(shop);
  const choice = { application: "herdr", session: "forge", env: shop.env };

  return {
    shop,
    herdr,
    call,
    output: async (line) => (await call(line)).output,
    project: (address) => projectSeat(new Store(shop.desk), address, choice),
    labels: () => herdr.state().workspaces.map(({ label }) => label),
    settings: (fields) => shop.put("desk.yaml", { desk: "desk", ...fields }),
    bind: (name, address) =>
      shop.seat(`driver.${name}`, {
        ...shop.get(`seats/driver.${name}/seat.yaml`),
        runtime: { application: "herdr", addresses: { herdr: address } },
      }),
  };
}

slowTest("two applies at once project the Desk once, in the named session, without focus", async () => {
  const { shop, herdr, output, labels, project } = shopInHerdr();
  shop.coordinator("web");
  shop.driver("cart", { status: "in_progress" });
  shop.driver("held", { status: "in_progress", blocker: "No key" });
  shop.driver("next", { status: "todo" });
  rmSync(shop.driver("lost", { status: "in_progress" }).path, { recursive: true });
  shop.seat("driver.astray", { role: "driver", worktree: shop.repo.path, branch: "delivery/astray" });

  expect(await shop.ok("multiplexer apply herdr")).toContain("No herdr session is selected");
  expect(herdr.calls()).toEqual([]);
  expect(JSON.parse(await shop.ok(STATUS))).toMatchObject({
    schema: "atdd-workflow/multiplexer-status/v1",
    session: "forge",
    desired: 3,
    present: 0,
    unprojected: [{ address: "driver.astray@shop" }, { address: "driver.lost@shop" }],
  });
  expect(labels()).toEqual([]);

  await Promise.all([
    shop.ok(APPLY),
    shop.ok("multiplexer apply herdr", { env: { HERDR_SESSION: "forge" } }),
  ]);
  const seats = ["main@shop", "coordinator.web@shop", "driver.cart@shop"];
  expect(labels()).toEqual(["shop", ...seats.slice(1)]);
  expect(herdr.state().tabs.map(({ label }) => label)).toEqual(seats);
  expect(herdr.state().panes.map(({ label }) => label)).toEqual(seats);
  expect(herdr.state().focused).toBeUndefined();
  expect(new Set(herdr.calls().map((args) => args[1]))).toEqual(new Set(["forge"]));

  herdr.forgetCalls();
  expect((await output(APPLY)).changes).toEqual([]);
  expect(new Set(herdr.calls().map((args) => args[3]))).toEqual(new Set(["list"]));

  herdr.run(["workspace", "rename", herdr.state().workspaces[2].workspace_id, "mine"]);
  expect(await output(STATUS)).toMatchObject({ present: 3, topology_compliant: 2 });
  await expect(project("driver.astray@shop")).rejects.toMatchObject({ code: "unprojected" });
  await project("driver.cart@shop");
  await project("driver.next@shop");
  expect(labels()).toEqual(["shop", ...seats.slice(1), "driver.next@shop"]);
});

test("a bound agent keeps a driver active, and a stale workspace closes only when allowed and quiet", async () => {
  const { shop, herdr, output, labels, project, settings, bind } = shopInHerdr();
  shop.driver("cart");
  const { pane, workspace } = await project("driver.cart@shop");
  herdr.setPane(pane, { agent: "pi", agent_status: "idle" });
  const stale = async () => (await output(STATUS)).stale_workspaces;

  bind("cart", { session: "forge", pane });
  expect(await stale()).toEqual([]);
  bind("cart", { session: "other", pane });
  expect(await stale()).toHaveLength(1);
  bind("cart", pane);
  expect((await output(APPLY)).stale_workspaces).toEqual([
    {
      address: "driver.cart@shop",
      workspace_id: workspace,
      reason: "no active task",
      agents: [{ pane_id: pane, agent: "pi", agent_status: "idle" }],
      outcome: "keep",
      because: "multiplexer.close_inactive is not enabled in desk.yaml",
    },
  ]);
  settings({ herdr_session: "forge" });
  expect(await stale()).toEqual([]);

  settings({ multiplexer: { close_inactive: true } });
  herdr.setPane(pane, { agent_status: "blocked" });
  expect((await output(APPLY)).stale_workspaces[0].because).toBe(`the agent in ${pane} is blocked`);
  herdr.setPane(pane, { agent_status: "done" });
  await output(APPLY);
  expect(labels()).toEqual(["shop"]);
});

slowTest("retiring closes that driver's workspace alone, and never fails on the host", async () => {
  const { shop, herdr, call, labels, project, settings, bind } = shopInHerdr();
  const panes = {};
  for (const name of ["off", "cart", "pay", "busy", "dead"]) {
    shop.driver(name, name === "pay" ? { status: "review" } : {});
    panes[name] = (await project(`driver.${name}@shop`)).pane;
    bind(name, { session: "forge", pane: panes[name] });
  }
  const retire = (name) => shop.cli(`seat retire driver.${name}@shop --by main@shop`);

  expect((await call("seat retire driver.off@shop --by main@shop")).status).toBe(0);
  settings({ multiplexer: { close_inactive: true } });
  herdr.setPane(panes.cart, { agent: "pi", agent_status: "idle" });
  herdr.setPane(panes.busy, { agent: "pi", agent_status: "working" });

  await call("seat retire driver.cart@shop --by main@shop");
  await call("task done shop pay --by main@shop --retire-assignee");
  expect(await retire("busy")).toMatchObject({ status: 1, stderr: expect.stringContaining("is at work") });
  herdr.fail("*", "server_not_running");
  expect(await retire("dead")).toMatchObject({ status: 0, stderr: expect.stringContaining("still be open") });
  expect(labels()).toEqual(["shop", "driver.off@shop", "driver.busy@shop", "driver.dead@shop"]);
});

import { join } from "node:path";
import { expect, test } from "vitest";
import { projectSeat } from "../../../src/features/live-seats/projection/seat.ts";
import { Store } from "../../../src/store/store.ts";
import { staffedShop } from "../../desk/staffed-shop.ts";
import { inProcess } from "../../support/in-process.ts";
import { privateTmux } from "../../support/tmux.ts";

function shopInTmux(session = "forge") {
  const shop = staffedShop();
  const tmux = privateTmux(shop);
  const call = inProcess(shop);
  const line = (verb) => ["multiplexer", verb, "tmux", "--session", session, "--socket", tmux.socket];
  const choice = { application: "tmux", session, socket: tmux.socket, env: shop.env };

  return {
    shop,
    tmux,
    call,
    line,
    output: async (verb) => (await call(line(verb))).output,
    project: (address) => projectSeat(new Store(shop.desk), address, choice),
    windows: () => tmux.run("list-windows", "-a", "-F", "#{window_name}").split("\n"),
    runs: (pane, program) =>
      shop.waitFor(() => tmux.show(pane, "#{pane_current_command}") === program, `${program} in ${pane}`),
  };
}

test("two applies at once start the session, and names and paths stay text", async () => {
  const session = "forge #{pid}#[x];";
  const { shop, tmux, call, line, output, project, windows, runs } = shopInTmux(session);
  const local = "driver.#{pid}#S:1.é;";
  const worktree = join(shop.root, "trees", "a #{pid} #(false) #[x] ##[y] $HOME:1.2;");
  shop.repo.git("worktree", "add", "--quiet", "-b", "odd", worktree);
  shop.seat(local, { role: "driver", worktree, branch: "odd" });
  shop.task("odd", { status: "in_progress", assignee: `${local}@shop` });

  expect(await output("status")).toMatchObject({ desired: 2, present: 0 });
  expect(shop.exists(tmux.socket)).toBe(false);

  const env = { ATDD_WORKFLOW_SEAT: "main@shop" };
  await Promise.all([shop.ok(line("apply"), { env }), shop.ok(line("apply"), { env })]);
  expect(windows()).toEqual(["main@shop", `${local}@shop`]);
  expect(tmux.run("show-environment", "-g")).not.toContain("ATDD_WORKFLOW_SEAT");

  const { pane } = await project(`${local}@shop`);
  await runs(pane, "sh");
  const shown = tmux.show(pane, "#{session_name}|#{pane_title}|#{pane_current_path}");
  expect(shown.split("|")).toEqual([session, `${local}@shop`, worktree]);
  expect((await output("apply")).changes).toEqual([]);
  expect(await output("status")).toMatchObject({ desired: 2, present: 2, topology_compliant: 2 });

  expect((await call(line("apply").with(4, "a.b:c"))).status).toBe(2);
  expect((await call(line("apply").with(6, join(shop.root, "no/such.sock")))).status).toBe(1);
});

test("only our own windows are closed, and none in which a program runs", async () => {
  const { shop, tmux, call, output, project, windows, runs } = shopInTmux();
  const cart = shop.driver("cart", { status: "in_progress" });
  shop.driver("pay", { status: "in_progress" });
  shop.put("desk.yaml", { desk: "desk", multiplexer: { close_inactive: true } });
  tmux.run("new-session", "-d", "-s", "forge", "-n", "driver.cart@shop", "-c", cart.path);
  const theirs = () => tmux.show("%0", "#{window_name} #{window_active} #{pane_title}");
  const before = theirs();

  await output("apply");
  expect(windows()).toEqual(["driver.cart@shop", "main@shop", "driver.cart@shop", "driver.pay@shop"]);

  const { pane } = await project("driver.cart@shop");
  await tmux.enter(pane, "cat");
  await runs(pane, "cat");
  shop.task("cart", { assignee: "driver.cart@shop" });
  expect((await output("apply")).stale_workspaces).toMatchObject([
    { outcome: "keep", because: `cat runs in ${pane}, and may be working` },
  ]);

  await shop.ok("attach driver.cart@shop --application tmux", { env: tmux.inside(pane) });
  expect(await output("status")).toMatchObject({ desired: 3, stale: 0 });
  tmux.run("send-keys", "-t", pane, "C-d");
  await runs(pane, "sh");
  expect((await output("apply")).changes).toMatchObject([{ action: "closed", label: "driver.cart@shop" }]);

  const pay = await project("driver.pay@shop");
  await runs(pay.pane, "sh");
  await shop.ok("attach driver.pay@shop --application tmux", { env: tmux.inside(pay.pane) });
  shop.task("pay", { assignee: "driver.pay@shop" });
  expect((await call("seat retire driver.pay@shop --by main@shop")).status).toBe(0);
  expect(windows()).toEqual(["driver.cart@shop", "main@shop"]);
  expect(theirs()).toBe(before);
});

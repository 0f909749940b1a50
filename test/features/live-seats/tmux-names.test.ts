import { join } from "node:path";
import { expect, test } from "vitest";
import { readSeat, updateSeat } from "../../../src/desk/seats/seat.ts";
import { observePane } from "../../../src/features/live-seats/host.ts";
import { tmuxProjection } from "../../../src/features/live-seats/tmux/projection.ts";
import { otherPane } from "../../../src/integrations/pi/extension/placement.ts";
import { CART, LEAD, office, TAX } from "../../desk/mail/office.ts";
import { privateTmux } from "../../support/tmux.ts";

test("a pane that is bound by name gets notices, for as long as the name leads to the seat's own", async () => {
  const world = office();
  const tmux = privateTmux(world);
  const pane = tmux.pane(["tee", "heard"]);
  tmux.run("rename-session", "-t", pane, "workflow");
  const other = tmux.run("split-window", "-d", "-P", "-F", "#{pane_id}", "-t", pane, "cat");
  const bind = (seat, target) =>
    world.cli(`bind ${seat} --application tmux --socket ${tmux.socket} --address ${target}`);

  expect(await bind(CART, "workflow:0.0")).toMatchObject({ status: 0, stderr: "" });
  expect(readSeat(world.store, CART).runtime.addresses.tmux).toBe(pane);
  expect((await bind(TAX, "workflow:0.7")).stderr).toContain("tmux has no pane workflow:0.7.");
  expect(tmux.show(pane, "#{@deskmoot_seat}")).toBe(CART);

  // As atdd-flow stores it: the name, and no server.
  const runtime = { application: "tmux", addresses: { tmux: "workflow:0.0" } };
  const seat = updateSeat(world.store, CART, (current) => ({ ...current, runtime }));
  const inside = (id) => ({ ...world.env, ...tmux.inside(id) });
  await world.cli(`post ${world.thread} --from ${LEAD} --to ${CART} --body Hello`, {
    env: tmux.inside(other),
  });
  await world.waitFor(() => world.read(join(world.home, "heard")).includes("New Deskmoot message"));

  expect(otherPane(seat, inside(pane))).toBeUndefined();
  expect(otherPane(seat, inside(other))).toBe("tmux pane workflow:0.0");
  const host = tmuxProjection(world.store, { session: "workflow", socket: tmux.socket }, world.env);
  expect(await host.agentPanes([seat])).toEqual(new Map([[CART, pane]]));

  tmux.run("swap-pane", "-s", pane, "-t", other);
  const observe = () => observePane(world.store, seat, inside(pane));
  expect(await observe()).toEqual({
    state: "gone",
    reason: `Nothing shows that the pane ${other} is this seat's.`,
  });
  await bind(TAX, "workflow:0.0");
  expect(await observe()).toEqual({ state: "gone", reason: `The pane ${other} now belongs to ${TAX}.` });
  tmux.run("rename-session", "-t", pane, "elsewhere");
  expect(await observe()).toEqual({ state: "gone", reason: "tmux has no pane workflow:0.0." });
});

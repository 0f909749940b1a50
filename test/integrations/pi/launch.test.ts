import { execFileSync } from "node:child_process";
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  herdrAgentName,
  launchFault,
  piArguments,
  preparationLine,
  workFor,
} from "../../../src/integrations/pi/start.ts";
import { piShop } from "./shop.ts";

const CART = "driver.cart@shop";
const LAUNCH = `pi runtime launch ${CART} --herdr-session forge`;

test("a driver is planned, launched, bound and resumed in its own pane", async () => {
  const { driver, ok, refused, everything, herdr, runtime, receipt, leave, transcript, get, put, desk } =
    piShop();
  driver("cart", { status: "todo" });
  await refused("pi runtime launch main@shop --herdr-session forge", "no-request");
  await refused(`${LAUNCH} --resume`, "no-receipt");
  await refused(`${LAUNCH} --authorization A-1`, "usage");

  const before = everything();
  expect(await ok(`${LAUNCH} --dry-run`)).toMatchObject({ candidate: "strong", pane: null, dryRun: true });
  expect(everything()).toEqual(before);

  const unbound = get("seats/driver.cart/seat.yaml");
  const { pane, piSession, receipt: file } = await ok(LAUNCH);
  const { argv, name, typed } = herdr.pane(pane);
  expect([name, ...argv.slice(0, 6)]).toEqual([
    "flow-driver-cart-shop",
    "pi",
    "--session-id",
    piSession,
    "--model",
    "big",
    "--extension",
  ]);
  expect(typed).toEqual([
    `export ATDD_WORKFLOW_ROOT=${desk} ATDD_WORKFLOW_SEAT=${CART} ATDD_FLOW_PI_SESSION=${piSession} ` +
      `ATDD_FLOW_HERDR_SESSION=forge ATDD_FLOW_HERDR_PANE=${pane} ` +
      "TYPESAFE_API_KEY='' LINEAR_API_KEY='' DESKMOOT_QUEUE='' " +
      "GH_TOKEN='' GITHUB_TOKEN='' GH_ENTERPRISE_TOKEN='' GITHUB_ENTERPRISE_TOKEN=''",
  ]);
  const bound = {
    addresses: { herdr: { session: "forge", pane } },
    wake: "native",
    pi_session: piSession,
    launch_receipt: file,
  };
  expect(runtime(CART)).toMatchObject(bound);
  expect(receipt(CART)).toMatchObject({ seat: CART, tasks: ["cart"], candidate: "strong", pane });
  await refused(LAUNCH, "pane-occupied");

  // As a kill between the receipt and the binding leaves it.
  put("work/shop/seats/driver.cart/seat.yaml", unbound);
  expect(await ok(LAUNCH)).toMatchObject({ piSession, command: [] });
  expect(runtime(CART)).toMatchObject(bound);

  leave(pane);
  await refused(`${LAUNCH} --resume`, "no-transcript");
  const path = transcript(piSession, runtime(CART).pi_session_path);
  await refused(`${LAUNCH} --resume --pane w9:p9`, "other-receipt");
  await refused(`${LAUNCH} --pane w9:p9`, "other-pane");

  expect((await ok(`${LAUNCH} --resume`)).command.slice(0, 3)).toEqual(["pi", "--session", path]);
  expect(runtime(CART).pi_session).toBe(piSession);
  expect(runtime(CART).launch_receipt).not.toBe(file);
});

test("nothing is typed at another program, and a failed start binds nothing", async () => {
  const { driver, ok, call, refused, herdr, runtime, exists, desk } = piShop();
  driver("cart", { status: "in_progress" });
  herdr.fail("agent start", "agent_not_ready");
  expect((await call(LAUNCH)).error.code).toBe("herdr-agent-not-ready");
  expect(runtime(CART)).toBeUndefined();
  expect(exists(join(desk, ".atdd-flow/runtime-launch"))).toBe(false);

  const { pane } = await ok(`${LAUNCH} --dry-run`);
  herdr.setPane(pane, { processes: [{ pid: 7, name: "vim" }] });
  expect((await refused(LAUNCH, "pane-occupied")).message).toContain("vim");
});

test("a Desk without a portfolio launches its seat's Pi, but never beside another agent", async () => {
  const { driver, ok, call, herdr, leave, desk } = piShop();
  driver("cart", { status: "in_progress" });
  rmSync(join(desk, "models.yaml"));
  const pane = herdr.addPane({ session: "old", agent: "claude" });
  await ok(`bind ${CART} --application herdr --session old --address ${pane} --agent pi --wake native`);

  expect((await call(LAUNCH)).error.code).toBe("live-agent");
  leave(pane, "old");
  expect(await ok(LAUNCH)).toMatchObject({ candidate: "pi" });
});

test("a session is adopted once, as authorized, from a vacant pane and after a backup", async () => {
  const shop = piShop();
  const { ok, refused, herdr, read, write, desk } = shop;
  const target = { seat: CART, pane: "w2:p1", cwd: shop.driver("cart", { status: "todo" }).path };
  const pane = herdr.addPane({ session: "old", agent: "pi" });
  const source = { pi_session: "s1", pi_session_path: shop.transcript("s1"), herdr_session: "old", pane };
  const adopt = shop.adopt("A-1", source, target);

  await refused(shop.authorize("A-1", source, { ...target, by: "main@shop" }), "not-operator");
  await refused(shop.authorize("first", source, target), "usage");
  await refused(adopt, "not-found");
  const { hash } = await ok(shop.authorize("A-1", source, target));
  await refused(shop.authorize("A-1", source, target), "exists");
  await refused([...adopt, "--resume"], "usage");
  await refused(shop.adopt("A-1", { ...source, pane: "w7:p1" }, target), "bad-authorization");
  await refused(adopt, "pane-occupied");

  shop.leave(pane, "old");
  const file = join(desk, ".atdd-flow/exact-session-adoption-authorizations/A-1.yaml");
  const issued = read(file);
  write({ [file]: `${issued}# edited\n` });
  await refused(adopt, "bad-authorization");
  write({ [file]: issued });

  expect((await ok(adopt)).command.slice(0, 3)).toEqual(["pi", "--session", source.pi_session_path]);
  const { relocation } = shop.receipt(CART);
  expect(relocation).toMatchObject({ source_herdr_session: "old", authorization: { id: "A-1", hash } });
  expect(read(relocation.backup)).toBe(read(source.pi_session_path));
  expect(statSync(relocation.backup).mode & 0o777).toBe(0o600);

  shop.leave(target.pane);
  await refused(adopt, "authorization-spent");
});

test.for([
  ["a ready task", CART, { status: "todo" }, undefined],
  ["a started task", CART, { status: "in_progress" }, undefined],
  ["a blocked task", CART, { status: "in_progress", blocker: "Keys" }, "no-work"],
  ["a waiting task", CART, { status: "todo", depends_on: ["other"] }, "no-work"],
  ["a task in review", CART, { status: "review" }, "no-work"],
  ["another's task", "driver.tax@shop", { status: "todo" }, "no-work"],
  ["a task that it coordinates", "coordinator.pay@shop", { status: "todo" }, undefined],
  ["the generic coordinator", "coordinator@shop", { status: "todo" }, "wrong-role"],
])("the work of a seat: %s", ([, address, fields, code]) => {
  const seat = { address, project: "shop", role: address.split(/[.@]/)[0], branch: "b" };
  const work = () =>
    workFor(seat, [{ id: "t", assignee: CART, coordinator: "coordinator.pay@shop", ...fields }]);
  if (code) expect(work).toThrow(expect.objectContaining({ code }));
  else expect(work()).toEqual(["t"]);
});

test.for([
  [{}, "pi", undefined],
  [{ agent_status: "done" }, "pi", undefined],
  [{ name: "other" }, "pi", "named other"],
  [{ pane_id: "w2:p1" }, "pi", "in pane w2:p1"],
  [{ agent_status: "blocked" }, "pi", "blocked"],
  [{}, "sh", "no Pi process"],
  [{ agent_session: undefined }, "pi", "integration install"],
  [{ agent_session: { kind: "path", value: "/t/1_s2.jsonl" } }, "pi", "not that of s1"],
])("a launch is verified: %j, %s", ([change, program, fault]) => {
  const agent_session = { kind: "path", value: "/t/1_s1.jsonl" };
  const agent = { name: "flow-a", pane_id: "w1:p1", agent_status: "idle", agent_session, ...change };
  const expected = { name: "flow-a", pane: "w1:p1", session: { id: "s1" } };
  const found = launchFault(expected, agent, { foreground_processes: [{ pid: 1, name: program }] });
  expect(found).toEqual(fault && expect.stringContaining(fault));
});

test("long addresses get different names, and a portfolio cannot choose the session", () => {
  const first = herdrAgentName("driver.a-very-long-stream-name-one@shop", []);
  const second = herdrAgentName("driver.a-very-long-stream-name-two@shop", [first]);
  expect(second).not.toBe(first);
  for (const name of [first, second]) expect(name).toMatch(/^[a-z][a-z0-9_-]{0,31}$/);

  const args = piArguments({ id: "s1" }, ["--no-session", "--session", "x", "--model", "m"], "e.mjs");
  expect(args).toEqual(["--session-id", "s1", "--model", "m", "--extension", "e.mjs"]);
});

test("a value reaches the pane's shell as text, or is refused", () => {
  const value = fc.string({ unit: fc.constantFrom(..."'\"\\$`!;&|<>(){}*#~ aé") });
  const values = fc.sample(value, { seed: 7, numRuns: 200 });
  const script = values.map((each) => `${preparationLine({ V: each })}; printf '%s\\n' "$V"`).join("\n");
  expect(execFileSync("/bin/sh", ["-c", script], { env: {}, encoding: "utf8" })).toBe(
    `${values.join("\n")}\n`,
  );

  for (const key of ["\n", "\x03", "\x1b", "\t"])
    expect(() => preparationLine({ V: key })).toThrow("control character");
});

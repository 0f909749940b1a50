import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createProject, defaultRoles } from "../../../src/desk/projects/project.ts";
import { createSeat, readSeat } from "../../../src/desk/seats/seat.ts";
import { claimSeat } from "../../../src/features/live-seats/pi-observation.ts";
import {
  CAPABILITY,
  REQUEST,
  RESULT,
  readBranch,
  START_MESSAGE,
} from "../../../src/integrations/pi/transcript.ts";
import { realAgent } from "../../agents/real-agent.ts";
import { shop } from "../../desk/seats-world.ts";
import { slowTest } from "../../support/size.ts";
import { herdrStandIn } from "../herdr/stand-in.ts";

const piOn = (id, model) => ({ id, executable: "pi", args: ["--provider", "scripted", "--model", model] });
const PORTFOLIO = {
  models: [piOn("usual", "model"), piOn("strong", "large"), piOn("absent", "unheard-of")],
  model_migrations: { restore: { "scripted/model": "strong" }, doomed: { "scripted/model": "absent" } },
};

function fleet() {
  const world = shop();
  const herdr = herdrStandIn(world);
  world.put("models.yaml", PORTFOLIO);

  function addSeat(address, fields = {}) {
    const [, role, project] = address.match(/^(\w+).*@(.+)$/);
    createSeat(world.store, { address, role, project, worktree: world.home, branch: "main", ...fields });
  }

  /** A launched seat, for whose Pi the test writes the transcript. */
  function addPi(seat, { model = "model", isCapable = true, session = "forge", ...paneFields } = {}) {
    const path = join(world.root, `${seat}.jsonl`);
    const pi_session = `session-of-${seat}`;
    const processes = [{ pid: process.pid, name: "pi" }];
    const live = { agent: "pi", agent_status: "idle", agent_session: { value: path }, processes };
    const pane = herdr.addPane({ ...live, ...paneFields });
    const addresses = { herdr: { session, pane } };
    addSeat(seat, { runtime: { application: "herdr", addresses, pi_session, pi_session_path: path } });
    claimSeat(world.store, { seat, pid: process.pid, model, cwd: world.home, pi_session });

    let count = 0;
    const append = (entry) =>
      appendFileSync(path, `${JSON.stringify({ parentId: `${count}`, id: `${++count}`, ...entry })}\n`);
    const record = (customType, data) => append({ type: "custom", customType, data });
    const changeModel = (modelId) => append({ type: "model_change", provider: "scripted", modelId });
    const offerWake = () => record(CAPABILITY, { seat, pi_session, pane });
    const typed = () => herdr.pane(pane).typed;

    async function answerWake() {
      const line = await world.waitFor(() => typed().find((text) => text.startsWith("/flow-wake")));
      const [request_id, candidate] = line.split(" ").slice(1).reverse();
      record(REQUEST, { request_id, seat, pi_session, source: { provider: "scripted", model } });
      if (candidate) changeModel("large");
      record(RESULT, { request_id, outcome: candidate ? "swapped+woke" : "woke" });
      append({ type: "custom_message", customType: START_MESSAGE, details: { request_id } });
    }

    changeModel(model);
    if (isCapable) offerWake();
    return { pane, typed, offerWake, answerWake };
  }

  addSeat("main@shop");
  return { ...world, herdr, addSeat, addPi };
}

test("a fleet gets one row a seat, in order, and only idle seats of its project are typed to", async () => {
  const world = fleet();
  createProject(world.store, { project: "blog", roles: defaultRoles("main") });
  const [onTarget, mapped] = [world.addPi("driver.b@shop", { model: "large" }), world.addPi("driver.a@shop")];
  const untouched = [
    world.addPi("driver.c@shop", { agent_status: "working" }),
    world.addPi("driver.d@shop"),
    world.addPi("driver.e@shop", { screen: ["─".repeat(40), "half a thought", "─".repeat(40)].join("\n") }),
    world.addPi("driver.a@blog"),
  ];
  world.task("sold", "main@shop", { status: "done", assignee: "driver.d@shop" });
  const before = world.state();

  const [printed] = await Promise.all([
    world.ok("pi wake --scope project --model-profile restore --by main@shop"),
    mapped.answerWake(),
    onTarget.answerWake(),
  ]);
  expect(printed.split("\n")).toEqual([
    "driver.a@shop  swapped+woke  scripted/model → scripted/large",
    "driver.b@shop  woke  scripted/large",
    "driver.c@shop  deferred  Its agent is working.",
    "driver.d@shop  skipped  Its tasks are finished.",
    "driver.e@shop  deferred  Its prompt holds text that somebody has not sent yet.",
    "main@shop  skipped  It is the seat that asked.",
  ]);
  expect(mapped.typed()).toEqual([expect.stringMatching(/^\/flow-wake strong wake-[\w-]+$/)]);
  expect(untouched.flatMap((pi) => pi.typed())).toEqual([]);
  expect(world.state()).toEqual(before);

  expect((await world.cli("pi wake driver.c@shop --by main@shop")).status).toBe(1);
});

test("one seat's trouble is its own row, is never retried and fails the fleet", async () => {
  const world = fleet();
  world.put("work/shop/seats/driver.a/seat.yaml", "role: [");
  world.addPi("driver.b@shop", { session: "stopped" });
  const unmapped = world.addPi("driver.c@shop", { model: "other", isCapable: false });
  const silent = world.addPi("driver.d@shop");
  const old = world.addPi("driver.e@shop", { isCapable: false });

  const { status, stdout } = await world.cli(
    "pi wake --scope desk --model-profile restore --by operator@desk --json",
    { env: { ATDD_FLOW_WAKE_TIMEOUT_MS: "400" } },
  );
  expect(status).toBe(1);
  expect(JSON.parse(stdout).map(({ outcome, detail }) => `${outcome}: ${detail}`)).toEqual([
    expect.stringMatching(/^refused: .*driver.a\/seat.yaml/),
    expect.stringMatching(/^refused: .*session stopped is not running/),
    "refused: The profile restore does not map scripted/other.",
    "failed: After 400 ms its transcript still lacks the request.",
    "failed: It did not offer /flow-wake within 400 ms of a /reload.",
    "skipped: It is not bound to a Herdr session and pane.",
  ]);
  expect([unmapped.typed(), silent.typed().length, old.typed()]).toEqual([[], 1, ["/reload"]]);
});

test("a Pi without the command is reloaded once, and woken only when it is idle again", async () => {
  const world = fleet();
  const pi = world.addPi("driver.a@shop", { isCapable: false });
  const waking = world.ok("pi wake driver.a@shop --by operator@desk");

  await world.waitFor(() => pi.typed().length > 0);
  world.herdr.setPane(pi.pane, { agent_status: "working" });
  world.herdr.forgetCalls();
  pi.offerWake();
  await world.waitFor(() => world.herdr.calls().length > 2);
  expect(pi.typed()).toEqual(["/reload"]);

  world.herdr.setPane(pi.pane, { agent_status: "done" });
  await pi.answerWake();
  expect(await waking).toBe("driver.a@shop  woke  scripted/model");
});

test("a wrong actor, seat or profile is refused before Herdr is asked", async () => {
  const world = fleet();
  world.addPi("driver.a@shop");
  const refusals = {
    "driver.a@shop --by driver.a@shop": "not-allowed",
    "--scope project --by main@nowhere": "not-found",
    "driver.z@shop --by main@shop": "not-found",
    "driver.a@shop --by main@shop --model-profile other": "no-such-profile",
  };

  for (const [line, code] of Object.entries(refusals)) {
    expect(JSON.parse((await world.cli(`pi wake ${line} --json`)).stdout).error.code, line).toBe(code);
  }
  expect(world.herdr.calls()).toEqual([]);
});

slowTest("the real Pi is woken, keeps its model when the target is unavailable, and is swapped", async () => {
  const world = shop();
  const model = await realAgent(world, "pi", () => ({ say: "Ready." }));
  const registry = JSON.parse(world.read("home/.pi/agent/models.json"));
  registry.providers.scripted.models.push({ id: "large", contextWindow: 2_000_000 });
  world.write({ "home/.pi/agent/models.json": JSON.stringify(registry) });
  world.put("models.yaml", PORTFOLIO);
  const herdr = herdrStandIn(world);
  herdr.realPanes();

  const seat = await world.ok("spawn shop driver cart");
  world.task("vouchers", "main@shop", { status: "in_progress", assignee: seat });
  await world.ok(`pi runtime launch ${seat} --herdr-session forge`);
  const { addresses, pi_session_path } = readSeat(world.store, seat).runtime;
  const before = world.state();

  const replies = () => readBranch(pi_session_path).filter(({ message }) => message?.role === "assistant");
  const isAtRest = () => herdr.run(["agent", "get", addresses.herdr.pane]).agent.agent_status !== "working";
  const turnsEnd = (count) => world.waitFor(() => replies().length === count && isAtRest(), `${count} turns`);
  const wake = async (flags = "") => (await world.cli(`pi wake ${seat} --by operator@desk ${flags}`)).stdout;

  await turnsEnd(1);
  expect(await wake()).toBe(`${seat}  woke  scripted/model\n`);
  await turnsEnd(2);
  expect(await wake("--model-profile doomed")).toMatch(/ {2}failed {2}.*unheard-of/);
  expect(await wake("--model-profile restore")).toBe(
    `${seat}  swapped+woke  scripted/model → scripted/large\n`,
  );
  await turnsEnd(3);

  const asked = model.exchanges.map(({ conversation }) => conversation);
  expect(asked.map(({ raw }) => JSON.parse(raw).model)).toEqual(["model", "model", "large"]);
  expect(asked[2].prompts.at(-1)).toContain("vouchers");
  expect(asked[2].prompts.join()).not.toContain("/flow-wake");
  expect(world.state()).toEqual(before);
});

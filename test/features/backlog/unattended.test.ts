import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { dump } from "js-yaml";
import { expect, test } from "vitest";
import { endRun } from "../../../src/engine/records/run.ts";
import { Store } from "../../../src/store/store.ts";
import { EDIT, failureKinds, faultWorld, killed } from "../../engine/faults/world.ts";

const RUN = 'run "Do the work" --json --check true';
const KEEP_EVENT = 'env > "$HOME/notify-env"; cat >> "$HOME/events"';

const print = (event) => `echo '${JSON.stringify(event)}'`;
const VERDICT = { id: "1", type: "agent_message", text: '{"decision":"approved","summary":"Fine."}' };
const CODEX_APPROVES = `${print({ type: "item.completed", item: VERDICT })}
  ${print({ type: "turn.completed", usage: { input_tokens: 1, output_tokens: 1 } })}`;

function notifying(world, notify, limits = {}) {
  world.write({ [join(world.desk, "desk.yaml")]: dump({ desk: "desk", notify, limits }), "home/events": "" });
  const read = () => world.read("home/events").split("\n").slice(0, -1);
  return async (count) => {
    await world.waitFor(() => read().length >= count, `${count} events`);
    return read().map((line) => JSON.parse(line));
  };
}

function waits(world, count, words) {
  return world.waitFor(async () => {
    const { running } = (await world.cli("status --json")).json;
    return (
      running.flatMap(({ jobs }) => jobs).filter(({ waiting }) => waiting?.includes(words)).length >= count
    );
  }, `${count} waiting`);
}

test("notify hears of a detached run that needs a person, on stdin alone, and does not hold it up", async () => {
  const world = faultWorld({ driver: `echo '{"decision":"blocked","summary":"Which colour?"}'` });
  const events = notifying(world, `${KEEP_EVENT}; step notify`);
  world.hold("notify");
  await world.cli(`${RUN} --detach`, { env: { LINEAR_API_KEY: "made-up", GH_TOKEN: "made-up" } });

  expect(await events(1)).toMatchObject([
    { event: "needs_person", reason: expect.stringContaining("colour") },
  ]);
  expect(world.read("home/notify-env")).not.toMatch(/made-up|colour/);
  await world.reached("notify");
  expect((await world.cli("resume --json")).json).toEqual([]);
  expect(world.count("notify")).toBe(1);
});

test("an ending that a crash left unsent is sent by resume, and a board job's ending too", async () => {
  const world = faultWorld({ driver: `step drive; ${EDIT}` });
  const events = notifying(world, KEEP_EVENT);
  world.hold("drive");
  const runner = world.start(RUN);
  await world.reached("drive");
  await killed(runner);
  endRun(new Store(world.desk), world.roots()[0], { outcome: "failed", reason: "Lost." });

  await world.cli("resume");
  expect(await events(1)).toMatchObject([{ event: "ended", outcome: "failed", reason: "Lost." }]);

  await world.cli("board add Count --agent reviewer");
  await world.cli("worker --until-idle");
  expect((await events(2)).map(({ outcome }) => outcome)).toEqual(["failed", "done"]);
});

test("a notify that hangs is ended, reported and given up, and the run is none the worse", async () => {
  const world = faultWorld();
  notifying(world, "step notify", { notify: "200ms" });
  world.hold("notify");
  expect((await world.cli(RUN)).json.outcome).toBe("ready");

  await world.waitFor(
    async () => /ran out of time.*given up/.test((await world.cli("resume")).stderr),
    "the end",
  );
  const outbox = join(world.desk, ".deskmoot/outbox");
  expect(existsSync(outbox) && readdirSync(outbox)).toEqual([]);
});

test("an agent's limit holds across runs and past a killed runner, in order of arrival", async () => {
  const world = faultWorld({ driver: `step "$WHO"; ${EDIT}`, limits: { agents: { driver: 1 } } });
  const start = (who) => world.start(`run ${who} --json --check true`, { env: { WHO: who } });
  world.hold("first");
  const first = start("first");
  await world.reached("first");
  await killed(first);

  const second = start("second");
  await waits(world, 1, "another job of driver");
  const third = start("third");
  await waits(world, 2, "another job of driver");
  expect(world.steps()).toEqual(["first"]);

  world.release("first");
  expect((await second.finished).json.outcome).toBe("ready");
  await third.finished;
  expect(world.steps()).toEqual(["first", "second", "third"]);
});

test("a reviewer's usage limit is met once, outlasts a kill, and ends when a person says so", async () => {
  const world = faultWorld();
  world.driveAs(
    "codex",
    `step codex
     [ -e "$HOME/reset" ] || { ${print({ type: "turn.failed", error: { message: "Usage limit. Try again in 3h" } })}; exit 1; }
     ${CODEX_APPROVES}`,
  );
  const flags = "--json --check true --agent driver --reviewer codex";
  const first = world.start(`run one ${flags}`);
  await waits(world, 1, "codex's usage limit");
  const [root] = world.roots();
  await killed(first);

  const runners = [world.start(`resume ${root} --json`), world.start(`run two ${flags}`)];
  await waits(world, 2, "codex's usage limit");
  expect((await world.cli("status")).stdout).toContain("deskmoot agent wake");
  expect(world.count("codex")).toBe(1);

  world.write({ "home/reset": "" });
  expect((await world.cli("agent wake --json")).json).toEqual({ woken: ["codex"] });
  for (const { finished } of runners) {
    expect((await finished).json).toMatchObject({ outcome: "ready", reviews: [{ reviewer: "codex" }] });
  }
  const review = world.jobs(root).find(({ action }) => action === "review");
  expect(failureKinds(review)).toEqual(["usage_limit", undefined]);
  expect(review.waited_ms).toBeGreaterThan(0);
});

test("when the stated reset comes, work goes on by itself", async () => {
  const world = faultWorld();
  world.driveAs(
    "codex",
    `[ -e "$HOME/met" ] || { touch "$HOME/met"; echo '{"type":"turn.failed","error":{"message":"Usage limit. Try again in 2s"}}'; exit 1; }
     ${CODEX_APPROVES}`,
  );
  const { json } = await world.cli(`${RUN} --agent driver --reviewer codex`);
  expect(json.outcome).toBe("ready");
  const [refused, second] = world.jobs().find(({ action }) => action === "review").attempts;
  expect(Date.parse(second.started_at) - Date.parse(refused.started_at)).toBeGreaterThanOrEqual(2000);
});

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inProcess } from "../../support/in-process.ts";
import { scratch } from "../../support/scratch.ts";

function boardWorld(agents) {
  const world = scratch();
  world.agents(agents);
  const ok = async (args) => {
    const result = await world.cli(args);
    expect(result, result.stderr).toMatchObject({ status: 0 });
    return result.stdout.trim();
  };
  const json = async (args) => JSON.parse((await world.cli(`${args} --json`)).stdout);
  const call = inProcess(world);
  const rows = async () => (await call("board")).output;
  return {
    ...world,
    ok,
    json,
    add: (args) => ok(`board add ${args}`),
    refusal: async (args) => (await call(args)).error?.code,
    states: async () => Object.fromEntries((await rows()).map(({ name, state }) => [name, state])),
    log: () => world.read("home/log").trim().split("\n"),
    posted: () => readdirSync(join(world.desk, "jobs/open.board")),
  };
}

const logging = (name) =>
  `prompt=$(cat); echo "${name} $(echo "$prompt" | head -n 1)" >> "$HOME/log"; echo "${name} saw: $prompt"`;
const GATED = 'echo started >> "$HOME/log"; until [ -e "$HOME/go" ]; do sleep 0.05; done; echo finished';

test("a worker goes by type, priority and age, and results reach dependants", async () => {
  const { add, ok, json, states, log, posted } = boardWorld({ one: logging("one"), two: logging("two") });
  await add("old");
  await add("other --type docs --priority 1");
  const named = await add("named --agent one --priority 2 --body 'The secret is 41.'");
  const after = await add(`after --priority 1 --depends-on ${named} --workflow team/x`);
  await add("young");

  expect(await ok("worker --agent two --type custom --until-idle")).toBe("4 done, 0 failed.");

  expect(log()).toEqual(["one named", "two after", "two old", "two young"]);
  expect((await states()).other).toBe("ready");
  const [row, ...rest] = await json("board list --workflow team/x");
  expect([row.id, rest]).toEqual([after, []]);
  expect(row.result.answer).toMatch(/Result from named[\s\S]*The secret is 41/);
  expect(posted()).toHaveLength(1);
});

test("a person's claim is never reaped, and only they end it", async () => {
  const { add, ok, cli, json, refusal, states } = boardWorld({ one: logging("one") });
  const first = await add("first");
  const second = await add(`second --depends-on ${first}`);
  expect(await json("board claim --by main@shop")).toMatchObject({ id: first, state: "running" });
  expect((await cli("board claim --by other")).status).toBe(1);
  expect(await ok("worker --until-idle")).toBe("0 done, 0 failed.");
  expect(await refusal(`board complete ${first} --by other`)).toBe("not-yours");

  await ok(`board fail ${first} --by main@shop --reason 'No time.'`);
  expect(await states()).toEqual({ first: "failed", second: "blocked" });
  expect(await refusal(`board retry ${second}`)).toBe("not-failed");
  await ok(`board retry ${first}`);
  await ok(`board claim ${first} --by other`);
  await ok(`board complete ${first} --by other --result 'It is 7.'`);

  expect((await json("board claim --by other")).brief).toContain("It is 7.");
  expect(await refusal(`board cancel ${first}`)).toBe("finished");
  expect(await refusal("board add third --depends-on run-0.item")).toBe("not-found");
  expect(await states()).toEqual({ first: "done", second: "running" });
});

test("a dead worker's job is ready, and the next worker adopts its attempt", async () => {
  const world = boardWorld({ slow: GATED, other: "echo wrong" });
  const worker = world.start("worker");
  const id = await world.add("slow");
  await world.waitFor(() => world.exists("home/log"));
  expect(await world.states()).toEqual({ slow: "running" });

  worker.child.kill("SIGKILL");
  await world.waitFor(async () => (await world.states()).slow === "ready");
  expect(await world.refusal("board claim --by person")).toBe("none-ready");
  world.write({ "home/go": "" });
  await world.ok("worker --agent other --until-idle");

  expect(await world.json("board")).toMatchObject([
    { id, agent: "slow", result: { answer: expect.stringContaining("finished") } },
  ]);
  expect(await world.states()).toEqual({ slow: "done" });
  expect(world.log()).toEqual(["started"]);
});

test("--until-idle waits for what running work makes ready, and a cancel stops a job", async () => {
  const world = boardWorld({ slow: GATED, quick: "echo quick" });
  const doomed = await world.add("doomed --type build");
  const first = await world.add("first --type build");
  await world.add(`second --type docs --agent quick --depends-on ${first}`);
  const builder = world.start("worker --type build --jobs 2 --until-idle");
  await world.waitFor(() => world.log().length === 2);

  const writer = world.start("worker --type docs --until-idle");
  await world.ok(`board cancel ${doomed}`);
  expect(await world.states()).toEqual({ doomed: "cancelled", first: "running", second: "waiting" });
  world.write({ "home/go": "" });

  expect((await writer.finished).stdout).toBe("1 done, 0 failed.\n");
  expect((await builder.finished).stdout).toBe("1 done, 0 failed.\n");
});

test("code flows from a worker to a person and on to a reader", async () => {
  const world = boardWorld({ coder: "echo one > one.txt", reader: "cat one.txt two.txt" });
  const shop = world.repository();
  const one = await world.add("one --type code");
  const two = await world.add(`two --type code --depends-on ${one}`);
  await world.add(`read --type review --agent reader --depends-on ${two}`);
  expect(await world.refusal(`board claim ${two} --by person`)).toBe("not-ready");
  await world.ok(`board cancel ${two}`);
  await world.ok("worker --until-idle");
  await world.ok(`board retry ${two}`);

  const { place } = await world.json("board claim --by person");
  expect(world.read(join(place.worktree, "one.txt"))).toBe("one\n");
  world.write({ [join(shop.path, "two.txt")]: "in the wrong place\n" });
  expect(await world.refusal(`board complete ${two} --by person`)).toBe("no-changes");
  world.write({ [join(place.worktree, "two.txt")]: "two\n" });
  expect(await world.ok(`board complete ${two} --by person`)).toContain(place.branch);

  await world.ok("worker --until-idle");
  expect((await world.json("board list --type review"))[0].result.answer.trim()).toBe("one\ntwo");
  expect([world.exists(place.worktree), world.exists(join(shop.path, "one.txt"))]).toEqual([false, false]);
});

test("stages show on the board, and only those run with --board are claimed", async () => {
  const world = boardWorld({ coder: "echo one > one.txt" });
  world.repository();
  world.write({
    "home/own.yaml": "name: own\nstages:\n  - { name: held, run: 'true', approve: true }\n",
    "home/flow.yaml": `name: flow
stages:
  - { name: write, agent: coder, title: Write, type: code }
  - { name: check, run: test -e one.txt, from: write, type: test }
  - { name: sign, agent: coder, title: Sign, from: check, type: human }
`,
  });
  await world.cli(`workflow run ${world.home}/own.yaml`);
  await world.ok(`workflow run ${world.home}/flow.yaml --board`);
  expect(await world.states()).toMatchObject({ held: "paused", write: "ready", check: "waiting" });
  const [held] = await world.json("board list --workflow own");
  expect(await world.refusal(`board claim ${held.id} --by person`)).toBe("not-on-board");

  await world.ok("worker --type code,test --until-idle");
  const { id } = await world.json("board claim --by person");
  await world.ok(`board complete ${id} --by person`);

  expect(await world.json("workflow status flow")).toMatchObject({
    state: "done",
    branch: expect.stringContaining("deskmoot/flow"),
  });
  expect(world.posted()).toEqual([]);
});

test("a root whose last job ended in a crash is ended by the next worker, past a broken file", async () => {
  const world = boardWorld({ one: "echo one" });
  world.write({ "home/flow.yaml": "name: flow\nstages:\n  - { name: only, run: 'true' }\n" });
  await world.ok("workflow run flow.yaml --board");
  const fileOf = (id) => join(world.desk, "jobs", `${id.replace(".", "/")}.yaml`);
  const stage = fileOf((await world.json("board"))[0].id);
  world.write({
    [stage]: world.read(stage).replace("state: ready", "state: done"),
    [fileOf(await world.add("broken"))]: "state: [",
  });
  await world.add("whole");

  const { stdout, stderr } = await world.cli("worker --until-idle");

  expect([stdout, stderr.match(/Left out/g)?.length]).toEqual(["1 done, 0 failed.\n", 1]);
  expect((await world.json("workflow status flow")).state).toBe("done");
});

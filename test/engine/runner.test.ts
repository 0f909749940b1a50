import { dump } from "js-yaml";
import { expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";

function withWorkflow(stages) {
  const world = scratch();
  world.write({ "home/flow.yaml": dump({ name: "flow", stages }) });
  const jobs = async () => (await world.cli("job list --json")).json;
  const states = async () => Object.fromEntries((await jobs()).map(({ name, state }) => [name, state]));
  const idOf = async (name) => (await jobs()).find((job) => job.name === name).id;
  return { ...world, states, idOf };
}

test("cancelling a waiting job in a live run blocks its dependants, until it is resumed", async () => {
  const { cli, start, write, exists, waitFor, states, idOf } = withWorkflow([
    { name: "first", run: "touch began; until [ -e go ]; do sleep 0.05; done" },
    { name: "second", run: "touch second", from: "first", type: "test" },
    { name: "third", run: "true", from: "second" },
    { name: "aside", run: "true", from: "first" },
  ]);
  const run = start("workflow run flow.yaml");
  await waitFor(() => exists("home/began"), "the first stage");
  expect((await cli("job list")).stdout).toMatch(/waiting +\(test\) +second: needs first/);

  await cli(`job cancel ${await idOf("second")}`);
  expect((await cli(`job show ${await idOf("third")} --json`)).json.state).toBe("blocked");
  write({ "home/go": "" });

  expect((await run.finished).status).toBe(1);
  expect(await states()).toEqual({ first: "done", second: "cancelled", third: "blocked", aside: "done" });
  expect(exists("home/second")).toBe(false);

  expect((await cli("resume flow --json")).json.outcome).toBe("done");
});

test("only a person's continue approves, and a run that was reset is left alone", async () => {
  const { cli, states, idOf } = withWorkflow([{ name: "gate", run: "true", approve: true }]);
  const { root } = (await cli("workflow run flow.yaml --json")).json;
  expect(await states()).toEqual({ gate: "paused" });

  expect((await cli("resume flow retry --json")).json.outcome).toBe("paused");
  const fromJob = await cli("resume flow --json", { env: { DESKMOOT_JOB: `${root}.other` } });
  expect(fromJob.json.error.code).toBe("not-allowed");

  await cli("workflow reset flow");
  expect((await cli(`resume ${root} --json`)).json.error.code).toBe("replaced");
  expect((await cli("status --json")).json.attention.map(({ run }) => run)).not.toContain(root);

  const next = (await cli("resume flow --json")).json;
  expect(next.outcome).toBe("paused");
  expect((await cli('resume flow continue "Go on" --json')).json.outcome).toBe("done");
  const id = (await idOf("gate")).replace(root, next.root);
  expect((await cli(`job show ${id} --json`)).json.approved.text).toBe("Go on");
});

test("a run on the board is queued, not interrupted, and ends when its last job is cancelled", async () => {
  const { cli, idOf } = withWorkflow([
    { name: "first", run: "true" },
    { name: "second", run: "true", from: "first" },
  ]);
  const { root, state } = (await cli("workflow run flow.yaml --board --json")).json;
  expect(state).toBe("queued");
  expect((await cli("resume --json")).json).toEqual([]);
  expect((await cli("status --json")).json).toMatchObject({ attention: [], counts: { queued: 1 } });

  await cli(`job cancel ${await idOf("first")}`);
  expect((await cli(`job show ${root} --json`)).json.state).toBe("failed");
});

import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { machineLocks } from "../../src/engine/limits.ts";
import { portVariables } from "../../src/engine/programs/environment.ts";
import { scratch } from "../support/scratch.ts";

function folders(world, count) {
  const paths = Array.from({ length: count }, (_, index) => join(world.root, `worktree-${index}`));
  for (const path of paths) mkdirSync(path);
  return paths;
}

test("worktrees keep ranges of their own until they are gone", async () => {
  const world = scratch();
  const paths = folders(world, 100);
  const claim = () => Promise.all(paths.map((path) => portVariables(world.env, path)));

  const ranges = await claim();
  expect(new Set(ranges.map(({ PORT }) => PORT)).size).toBe(100);
  expect(await claim()).toEqual(ranges);

  for (const path of paths.slice(1)) rmSync(path, { recursive: true });
  await portVariables(world.env, paths[0]);
  expect(readdirSync(join(machineLocks(world.env), "ports"))).toEqual([ranges[0].PORT]);
});

test("a range with a listener is passed over, unless it is the worktree's own", async () => {
  const world = scratch();
  const [path] = folders(world, 1);
  const first = await portVariables(world.env, path);

  const server = createServer();
  onTestFinished(() => void server.close());
  await new Promise((resolve) => server.listen(Number(first.DESKMOOT_PORT_LAST), "127.0.0.1", resolve));
  expect(await portVariables(world.env, path)).toEqual(first);

  rmSync(join(machineLocks(world.env), "ports"), { recursive: true });
  expect((await portVariables(world.env, path)).PORT).not.toBe(first.PORT);
});

test("agents, setup, checks and run stages of separate processes see their worktree's range", async () => {
  const world = scratch();
  const note = (who) => `echo ${who} $PWD $PORT $DESKMOOT_PORT $DESKMOOT_PORT_LAST >> $HOME/seen`;
  world.repository({
    "flow.yaml": `name: flow
stages:
  - { name: write, agent: driver, title: Write, type: code }
  - { name: test, from: write, run: '${note("stage")}' }
`,
  });
  world.agents({
    driver: `${note("driver")}; echo $DESKMOOT_JOB > work.txt`,
    reviewer: `echo '{"decision":"approved","summary":"Fine."}'`,
  });

  const run = (goal) =>
    world.cli(["run", goal, "--check", note("check"), "--setup", note("setup")], { env: { PORT: "3000" } });
  const ended = await Promise.all([run("One"), run("Two"), world.cli("workflow run flow.yaml")]);
  expect(ended).toMatchObject([{ status: 0 }, { status: 0 }, { status: 0 }]);

  const seen = world
    .read("home/seen")
    .trim()
    .split("\n")
    .map((line) => line.split(" "));
  expect(new Set(seen.map(([who]) => who))).toEqual(new Set(["setup", "driver", "check", "stage"]));
  for (const [, folder, port, first, last] of seen) {
    expect([first, last]).toEqual([port, String(Number(port) + 9)]);
    expect(Number(port)).toBeGreaterThanOrEqual(20_000);
    expect(seen.filter((other) => other[1] === folder && other[2] !== port)).toEqual([]);
  }

  const lasting = new Map(seen.flatMap(([, folder, port]) => (world.exists(folder) ? [[folder, port]] : [])));
  expect(lasting.size).toBe(2);
  expect(new Set(lasting.values()).size).toBe(lasting.size);
});

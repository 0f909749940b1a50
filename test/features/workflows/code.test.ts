import { readdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { killIfAlive } from "../../support/processes.ts";
import { slowTest } from "../../support/size.ts";
import { states, workshop } from "./workshop.ts";

const writes = (name, run, from) => ({ name, type: "code", run, ...(from && { from }) });
const agentWrites = (name, from) => ({ name, type: "code", agent: name, title: name, ...(from && { from }) });

/** Shell text that says it has come this far, and waits until the test lets it go on. */
const gate = ({ root }, name) =>
  `echo >> ${root}/${name}.reached; until [ -e ${root}/${name}.open ]; do sleep 0.02; done`;

function leftovers(world, repository) {
  const worktrees = repository.git("worktree", "list").split("\n").slice(1);
  const folder = `${world.env.XDG_DATA_HOME}/deskmoot/worktrees`;
  const files = world.exists(folder) ? readdirSync(folder, { recursive: true }) : [];
  return [...worktrees, ...files.filter((path) => path.includes("/"))];
}

async function jobNamed(world, run, name) {
  return world.json(`job show ${run.stages.find((stage) => stage.name === name).job}`);
}

async function answerOf(world, run, name) {
  return (await jobNamed(world, run, name)).result.answer;
}

function branches(repository) {
  return repository.git("branch", "--format=%(refname:short)").split("\n");
}

/** Registers the repository, with these lines added to its project.yaml. */
async function withPolicy(world, lines) {
  world.define([writes("nothing", "true")]);
  const { branch } = await world.run("--label first");
  world.checkout("shop").git("branch", "-D", branch);

  const file = `${world.desk}/work/shop/project.yaml`;
  world.write({ [file]: `${world.read(file)}${lines}\n` });
}

async function killAt(world, name) {
  const runner = world.start(`workflow run ${world.file}`);
  await world.waitFor(() => world.exists(`${name}.reached`));
  runner.kill("SIGKILL");
  await runner.finished;
}

test("code fans out and in, later stages see it prepared, and only one branch is left of it all", async () => {
  const world = workshop();
  const shop = world.repository({ "README.md": "A shop.\n", ".gitignore": ".env\n" });
  await withPolicy(
    world,
    `copy: [.env]\nsetup: ["touch installed"]\nteardown: ["echo down >> ${world.root}/ran"]`,
  );
  shop.write({ "README.md": "Being edited.\n", "notes.txt": "mine\n", ".env": "PORT=1\n" });
  const checkout = () => [shop.git("rev-parse", "HEAD"), shop.git("status", "--short", "--branch")];
  const before = checkout();

  world.agents({
    base: "echo base > base.txt",
    left: "cp base.txt left.txt",
    reader: "cat left.txt right.txt README.md",
  });
  // Each goes on only once the other has started.
  const beside = (own, other) => `touch ${world.root}/${other}.open; ${gate(world, own)}; touch junk-${own}`;
  world.define([
    agentWrites("base"),
    agentWrites("left", "base"),
    writes("right", "cp base.txt right.txt", "base"),
    { name: "unit", run: `${beside("unit", "lint")}; LC_ALL=C ls; cat .env`, from: ["left", "right"] },
    { name: "lint", run: `${beside("lint", "unit")}; test ! -e right.txt`, from: "left" },
    { name: "read", agent: "reader", title: "Read it", from: ["unit", "lint"] },
  ]);
  world.write({ [`${world.desk}/desk.yaml`]: "desk: desk\nlimits: { checks: 1 }\n" });

  const run = await world.run();

  expect(run.exit, run.reason).toBe(0);
  expect(await answerOf(world, run, "unit")).toBe(
    "README.md\nbase.txt\ninstalled\njunk-unit\nleft.txt\nright.txt\nPORT=1\n",
  );
  expect(await answerOf(world, run, "read")).toBe("base\nbase\nA shop.");
  expect(shop.git("diff", "--name-only", "main", run.branch)).toBe("base.txt\nleft.txt\nright.txt");
  expect(branches(shop)).toEqual([run.branch, "main"]);
  expect(checkout()).toEqual(before);
  expect(leftovers(world, shop)).toEqual([]);
  expect(world.ran()).toEqual(Array(6).fill("down"));
});

test("a conflict names its stages and files, and mending one stage keeps the others' work", async () => {
  const world = workshop();
  const shop = world.repository();
  const define = (euros) =>
    world.define([
      writes("dollars", `echo dollars >> ${world.root}/ran; echo USD > 'the price.txt'`),
      writes("bystander", "touch other.txt"),
      euros,
      { name: "test", run: "true", from: ["dollars", "bystander", "euros"] },
    ]);

  define(writes("euros", "echo EUR > 'the price.txt'"));
  const failed = await world.run();
  expect(failed.exit).toBe(1);
  expect(failed.reason).toContain("The code of dollars and euros conflicts in the price.txt.");
  expect(leftovers(world, shop)).toEqual([]);

  define(writes("euros", "echo EUR >> 'the price.txt'", "dollars"));
  const { branch } = await world.run();
  expect(shop.git("show", `${branch}:the price.txt`)).toBe("USD\nEUR");
  expect(world.ran()).toEqual(["dollars"]);
});

test("a commit that a hook refuses fails its stage, and the next attempt has the work and the reason", async () => {
  const world = workshop();
  const shop = world.repository();
  shop.write({
    ".git/hooks/pre-commit": '#!/bin/sh\ntest -e LICENSE || { echo "add a LICENSE"; exit 1; }\n',
  });
  world.agents({ coder: 'if grep -q "add a LICENSE"; then touch LICENSE; else touch code.txt; fi' });
  world.define([agentWrites("coder"), { name: "test", run: "test -e code.txt", from: "coder" }]);

  const refused = await world.run();
  expect(states(refused)).toEqual({ coder: "failed", test: "blocked" });
  expect(refused.reason).toContain("add a LICENSE");

  const { branch } = await world.run();
  expect(shop.git("diff", "--name-only", "main", branch)).toBe("LICENSE\ncode.txt");
  expect(leftovers(world, shop)).toEqual([]);
});

slowTest("large results arrive whole, and one that cannot be passed on whole fails its reader", async () => {
  const world = workshop();
  const print = (bytes) => `node -e 'process.stdout.write("é".repeat(${bytes / 2}))'`;
  world.agents({ talker: `echo start; ${print(17e6)}; echo; echo end` });
  const counts = (from) => ({ name: `count-${from}`, run: "wc -c", from });
  world.define([
    { name: "long", run: print(1e6) },
    { name: "longer", run: print(9e6) },
    { name: "talk", agent: "talker", title: "Talk" },
    { name: "flood", run: print(70e6) },
    ...["long", "longer", "talk", "flood"].map(counts),
  ]);

  const run = await world.run();

  const counted = async (name) => Number(await answerOf(world, run, `count-${name}`));
  expect(await Promise.all(["long", "longer", "talk"].map(counted))).toEqual([1e6 + 1, 9e6 + 1, 17e6 + 11]);
  expect(run.reason).toContain(
    "The result of flood is 70,000,000 bytes, and a job can be given at most 64 MB.",
  );

  await world.cli("workflow reset demo --from count-longer");
  rmSync(`${world.desk}/.deskmoot/attempts`, { recursive: true });
  expect((await world.run()).reason).toMatch(/result of longer .* does not have all of it/);
});

test("a command without code has the user's folder and environment, and gets values and results as text", async () => {
  const world = workshop();
  const shop = world.repository();
  shop.write({ "sub/mine.txt": "" });
  const awkward = `'"; touch ran-1; $(touch ran-2) \`touch ran-3\` $HOME \\n *`;
  world.agents({ planner: "echo plan" });
  world.define(
    [
      { name: "plan", agent: "planner", title: "Plan" },
      { name: "say", run: 'printf "%s\\n" "$INPUT_WORDS"; echo noise >&2', from: "plan" },
      { name: "save", run: "cat > said.txt; env > env.txt", from: "say" },
    ],
    { inputs: { words: "none" } },
  );

  const env = {
    VIRTUAL_ENV: `${shop.path}/.venv`,
    ATDD_WORKFLOW_SEAT: "main@shop",
    LINEAR_API_KEY: "made-up",
  };
  const args = ["workflow", "run", world.file, "--input", `words=${awkward}`];
  const run = await world.cli(args, { cwd: `${shop.path}/sub`, env });

  expect(run.status, run.stderr).toBe(0);
  expect(shop.read("sub/said.txt")).toBe(`${awkward}\n`);
  expect(readdirSync(`${shop.path}/sub`).sort()).toEqual(["env.txt", "mine.txt", "said.txt"]);
  expect(shop.read("sub/env.txt")).toContain(`VIRTUAL_ENV=${env.VIRTUAL_ENV}\n`);
  expect(shop.read("sub/env.txt")).toContain(`ATDD_WORKFLOW_ROOT=${world.desk}\n`);
  expect(shop.read("sub/env.txt")).not.toMatch(/ATDD_WORKFLOW_SEAT|LINEAR_API_KEY/);
});

test("a command is retried as often as it may be, and a timeout ends all that it started", async () => {
  const world = workshop();
  world.define([
    world.noting("flaky", "test -e once || { touch once; exit 1; }", { retry: 3 }),
    world.noting("broken", "echo no such table >&2; exit 7", { retry: 2 }),
    { name: "slow", run: "sleep 600 & sleep 600", timeout: "200ms", retry: 1 },
  ]);

  const run = await world.run();

  expect(states(run)).toEqual({ flaky: "done", broken: "failed", slow: "failed" });
  expect(world.ran()).toEqual(["broken", "broken", "broken", "flaky", "flaky"]);
  expect(run.reason).toContain("exited 7:\nno such table");
  expect(run.reason).toContain("did not finish within 200ms");
  expect((await jobNamed(world, run, "slow")).attempts).toHaveLength(2);
  expect(world.processes()).toEqual([]);
});

test("after kill -9, whatever outlived the runner is adopted, and no work is repeated or lost", async () => {
  const world = workshop();
  const shop = world.repository();
  await withPolicy(world, `teardown: ["touch litter; ${gate(world, "teardown")}"]`);
  world.agents({ coder: `${gate(world, "coder")}; touch code.txt` });
  world.define([
    { name: "plan", run: `${gate(world, "plan")}; echo the plan` },
    agentWrites("coder", "plan"),
    { name: "test", run: `${gate(world, "test")}; ls code.txt && cat`, from: ["plan", "coder"] },
  ]);

  for (const name of ["plan", "coder", "teardown", "test"]) {
    await killAt(world, name);
    world.write({ [`${name}.open`]: "" });
  }
  const run = await world.run();

  expect(run.exit, run.reason).toBe(0);
  expect(["plan", "coder", "test"].map((name) => world.read(`${name}.reached`))).toEqual(["\n", "\n", "\n"]);
  expect(await answerOf(world, run, "test")).toContain("the plan");
  expect(shop.git("diff", "--name-only", "main", run.branch)).toBe("code.txt");
  expect(leftovers(world, shop)).toEqual([]);
});

test("a command that died with its runner, or was interrupted, runs again at no cost in retries", async () => {
  const world = workshop();
  const shop = world.repository();
  world.define([writes("code", "touch code.txt"), { name: "test", run: gate(world, "test"), from: "code" }]);

  await killAt(world, "test");
  await world.waitFor(() => world.processes().map(killIfAlive).length === 0);
  const runner = world.start(`workflow run ${world.file}`);
  await world.waitFor(() => world.read("test.reached") === "\n\n");
  runner.kill("SIGINT");
  expect((await runner.finished).status).toBe(130);
  expect(leftovers(world, shop)).toEqual([]);

  world.write({ "test.open": "" });
  expect(states(await world.run())).toEqual({ code: "done", test: "done" });
});

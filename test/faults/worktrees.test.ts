import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { APPROVE, EDIT, faultWorld, killed } from "./world.ts";

const paths = ({ files }) => files.map(({ path }) => path);

test("a failed setup runs again; what copy and setup make is there for all, and never committed", async () => {
  const world = faultWorld({
    driver: "cat .env local.conf built/out > seen",
    files: { ".gitignore": ".env\n", lock: "" },
    project: {
      copy: [".env", "local.conf"],
      setup: "mkdir -p built && echo built > built/out && echo rewritten > lock && test -e ~/online",
      teardown: "cp seen ~/torn-down",
    },
  });
  world.repository.write({ ".env": "secret\n", "local.conf": "local\n" });

  const failed = (await world.run("--check 'cat .env local.conf built/out' --merge")).json;
  expect(failed).toMatchObject({
    outcome: "failed",
    rounds: 0,
    reason: expect.stringContaining("setup command"),
  });

  world.write({ "home/online": "" });
  const { json } = await world.cli(["resume", failed.root, "--json"]);
  expect([json.outcome, paths(json)]).toEqual(["merged", ["seen"]]);
  expect(world.read("home/torn-down")).toBe("secret\nlocal\nbuilt\n");
});

test("after an interrupted setup, a discard keeps a person's files and none of ours", async () => {
  const world = faultWorld({ project: { copy: ["local.conf"], setup: "touch built; step setup" } });
  world.repository.write({ "local.conf": "secret\n" });
  world.hold("setup");

  const runner = world.start('run "Do the work" --check true --json');
  await world.reached("setup");
  runner.kill("SIGINT");
  const { worktree, task, branch } = (await runner.finished).json;
  world.checkout(worktree).write({ mine: "" });
  await world.cli(["task", "discard", "shop", task]);

  expect(world.repository.git("diff", "--name-only", "main", branch)).toBe("mine");
});

test("a setup that runs again after a kill undoes no edit that a person made meanwhile", async () => {
  const world = faultWorld({ project: { setup: "pwd > ~/worktree; step setup" } });
  world.hold("setup");
  const runner = world.start('run "Do the work" --check true');
  await world.reached("setup");
  await killed(runner);

  world.release("setup");
  world.checkout(world.read("home/worktree").trim()).write({ "README.md": "Mine.\n" });
  const [report] = (await world.cli("resume --json")).json;
  expect(paths(report)).toContain("README.md");
});

test("an inferred install runs again only for a new lockfile, and an agent's ignored file proves nothing", async () => {
  const world = faultWorld({
    files: { "package.json": "{}", "package-lock.json": "1", ".gitignore": "ignored\n" },
    driver: `case $DESKMOOT_JOB in
      *-1) touch one ignored ;;
      *-2) touch two ;;
      *) printf 2 > package-lock.json ;;
    esac`,
  });
  world.write({ "bin/npm": null });
  world.write({
    "bin/npm": '#!/bin/sh\nstep "$*"; mkdir -p node_modules; cp package-lock.json node_modules/v\n',
  });
  const { json } = await world.run("--check 'test -e ignored || grep 2 node_modules/v'");

  expect(json).toMatchObject({ outcome: "ready", rounds: 3 });
  expect(paths(json)).toEqual(["one", "package-lock.json", "two"]);
  // For the driver, the first check and the new lockfile.
  expect(world.steps()).toEqual(["ci", "ci", "ci"]);
});

test("a worktree that is deleted between rounds is rebuilt from the branch, and set up again", async () => {
  const world = faultWorld({
    driver: "pwd > ~/worktree; test -e built || exit 1; test -e one && touch two; touch one",
    reviewer: `test -e two && ${APPROVE} && exit
      rm -rf "$(cat ~/worktree)"; echo '{"decision":"changes_requested","summary":"Add two."}'`,
  });
  const { json } = await world.run("--check 'test -e built' --setup 'touch built'");

  expect([json.outcome, json.rounds, paths(json)]).toEqual(["ready", 2, ["one", "two"]]);
});

test("nothing in the environment of a check or a setup leads to the Desk or the user's checkout", async () => {
  const world = faultWorld({ driver: `${EDIT}; env > ~/agent`, files: { "venv/bin/tool": "" } });
  const { path, git } = world.repository;
  symlinkSync(path, `${world.root}/link`);
  const env = {
    GIT_DIR: `${path}/.git`,
    GIT_INDEX_FILE: `${path}/.git/index`,
    ATDD_WORKFLOW_ROOT: world.desk,
    VIRTUAL_ENV: `${path}/venv`,
    PATH: `${path}/venv/bin:${world.root}/link/venv/bin:${world.bin}`,
    DATABASE_URL: `sqlite:${path}/dev.db`,
    RUBYOPT: `-r ${path}/hook.rb`,
    NEIGHBOUR: `${path}-tools`,
  };
  await world.cli(["init", world.desk]);
  const { json } = await world.run("--check 'env > ~/check' --setup 'env > ~/setup'", { env });

  expect([json.outcome, git("status", "--porcelain")]).toEqual(["ready", ""]);
  expect(world.read("home/agent")).not.toMatch(/GIT_DIR|GIT_INDEX_FILE|venv/);
  for (const name of ["check", "setup"]) {
    const given = world.read(`home/${name}`).split("\n");
    const inherited = given.filter((line) => line.split("=")[0] in env).sort();
    expect(inherited).toEqual([`NEIGHBOUR=${path}-tools`, `PATH=${world.bin}`]);
  }
});

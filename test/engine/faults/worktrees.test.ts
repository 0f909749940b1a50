import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { APPROVE, EDIT, faultWorld, killed } from "./world.ts";

const paths = ({ files }) => files.map(({ path }) => path);

test("a failed setup runs again; what copy and setup make is there for all, and never committed", async () => {
  const world = faultWorld({
    driver: "cat .env conf/local built/out > seen; touch conf/new empty/new",
    files: { ".gitignore": ".env\n", lock: "" },
    project: {
      copy: [".env", "conf/local"],
      setup: "mkdir -p built empty && echo built > built/out && echo rewritten > lock && test -e ~/online",
      teardown: "cp seen ~/torn-down",
    },
  });
  world.repository.write({ ".env": "secret\n", "conf/local": "local\n" });

  await world.tried("cat .env conf/local built/out");
  const failed = (await world.run("--check 'cat .env conf/local built/out' --merge")).json;
  expect(failed).toMatchObject({
    outcome: "failed",
    rounds: 0,
    reason: expect.stringContaining("setup command"),
  });

  world.write({ "home/online": "" });
  const { json } = await world.cli(["resume", failed.root, "--json"]);
  expect([json.outcome, paths(json)]).toEqual(["merged", ["conf/new", "empty/new", "seen"]]);
  expect(world.read("home/torn-down")).toBe("secret\nlocal\nbuilt\n");
});

test("after an interrupted setup, a discard keeps a person's files and none of ours", async () => {
  const world = faultWorld({ project: { copy: ["local.conf"], setup: "touch built; step setup" } });
  world.repository.write({ "local.conf": "secret\n" });
  await world.tried("true");
  world.hold("setup");

  const runner = world.start('run "Do the work" --check true --json');
  await world.reached("setup");
  runner.kill("SIGINT");
  const { worktree, task, branch } = (await runner.finished).json;
  world.checkout(worktree).write({ mine: "" });
  await world.cli(["task", "discard", "shop", task]);

  expect(world.repository.git("diff", "--name-only", "main", branch)).toBe("mine");
});

/** Kills the runner during `setup`, which has by then made a file and rewritten the lockfile. */
async function killedInSetup() {
  const setup = "pwd > ~/worktree; mkdir -p out; touch out/built; echo 2 > Cargo.lock; step setup";
  const world = faultWorld({
    driver: `${EDIT}; ${APPROVE}`,
    files: { "README.md": "", "Cargo.lock": "1\n" },
    project: { setup },
  });
  await world.tried("true");
  world.hold("setup");
  const runner = world.start('run "Do the work" --check true');
  await world.reached("setup");
  await killed(runner);

  const [{ task }] = world.jobs();
  const worktree = world.checkout(world.read("home/worktree").trim());
  const ended = () => world.waitFor(() => world.processes().length === 0, "the setup to end");
  return { world, task, worktree, ended };
}

// Processes are found through /proc.
test.runIf(process.platform === "linux").each(["resume", "run --task shop/TASK", "task discard shop TASK"])(
  "after a kill during setup, `%s` commits a person's work and none of the setup's",
  async (command) => {
    const { world, task, worktree, ended } = await killedInSetup();
    worktree.write({ "README.md": "Mine.\n" });
    world.release("setup");
    await ended();
    worktree.write({ mine: "" });

    const branch = worktree.git("branch", "--show-current");
    expect((await world.cli(command.replace("TASK", task))).status).toBe(0);
    const committed = world.repository.git("diff", "--name-only", "main", branch).split("\n");
    expect(committed.filter((path) => !path.startsWith("work-"))).toEqual(["README.md", "mine"]);
  },
);

test.runIf(process.platform === "linux")(
  "a setup that died unseen leaves it to a person whose files are whose",
  async () => {
    const { world, task, worktree, ended } = await killedInSetup();
    const [folder] = readdirSync(join(world.desk, ".deskmoot/attempts"), { recursive: true }).filter((path) =>
      path.endsWith("/pid"),
    );
    process.kill(-Number(world.read(join(world.desk, ".deskmoot/attempts", folder))), "SIGKILL");
    await ended();
    worktree.write({ mine: "", "Cargo.lock": "1\n" });

    const again = async () => (await world.cli(["run", "--task", `shop/${task}`, "--json"])).json;
    world.release("setup");
    expect(await again()).toMatchObject({ outcome: "failed", reason: expect.stringContaining("mine, out/") });
    worktree.git("add", "mine");
    worktree.git("clean", "-fd");
    expect(paths(await again())).toEqual(["mine"]);
  },
);

test("a check has the install of its own lockfile, and an agent's ignored file proves nothing", async () => {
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

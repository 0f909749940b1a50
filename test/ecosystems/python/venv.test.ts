import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { pythonReadPaths } from "../../../src/ecosystems/python-environment.ts";
import { worktreeEnvironment } from "../../../src/engine/programs/environment.ts";
import { slowTest } from "../../support/size.ts";
import { FLIT, PROJECT, pythonWorld, till } from "./python-world.ts";

const MERGED = /^merged/;
const RED = /^(?!merged).*pytest.*exited [12]/s;
const TEST_EXTRA = '[project.optional-dependencies]\ntest = ["pytest"]\n';
const SCRIPT = '[project.scripts]\ntill = "till:total"\n';

/** Runs commands in a worktree as a check would. */
async function worktreeOf(world, name) {
  const path = `${world.root}/${name}`;
  const { path: checkout } = world.repository;
  world.repository.git("worktree", "add", "--detach", path);
  const site = { repository: checkout, checkout, worktrees: world.root, copy: [], setup: [], teardown: [] };

  async function sh(command) {
    const variables = Object.entries(await worktreeEnvironment(world.env, site, path));
    const argv = ["env", "-i", ...variables.map((each) => each.join("=")), "sh", "-c", command];
    return world.spawn(argv, { cwd: path }).finished;
  }
  return { ...world.checkout(path), sh };
}

test("with an editable install in the project's own venv, a break is red and a new dependency is installed", async () => {
  const world = pythonWorld({ ...till(), "pyproject.toml": FLIT + PROJECT + TEST_EXTRA });
  const files = await world.activate("shop/.venv", "pip pytest -e .");
  const before = files();

  const breaks = "echo 'def total(): return 4' > src/till/sums.py";
  expect(await world.deliver(breaks, "--copy .venv --setup true --check .venv/bin/pytest")).toMatch(RED);

  const addsSix = `pip install six; echo 'import six' >> src/till/sums.py; pytest
    sed 's/^version.*/&\\ndependencies = ["six"]/' pyproject.toml > new; mv new pyproject.toml`;
  expect(await world.deliver(addsSix)).toMatch(MERGED);
  expect(files()).toEqual(before);
});

test.each([
  ["an import hook", "", "-e ."],
  ["an installed copy", "src/", "."],
  ["a tree of links", "src/", "-e . --config-setting editable_mode=strict"],
])("%s leads to the worktree's code alone, and so does its script", async (_, root, install) => {
  const packages = root ? "" : '[tool.setuptools]\npackages = ["till"]\n';
  const world = pythonWorld({ ...till(root), "pyproject.toml": PROJECT + SCRIPT + packages });
  await world.activate("my env", install);
  const tree = await worktreeOf(world, "tree");

  tree.write({ [`${root}till/sums.py`]: "def total(): return 7\n" });
  expect(await tree.sh("cd / && till")).toMatchObject({ status: 7 });
  expect(pythonReadPaths(tree.path)).toContain(world.env.VIRTUAL_ENV);

  // As after a resume from another shell.
  Object.assign(world.env, { VIRTUAL_ENV: "", PATH: world.bin });
  const later = await worktreeOf(world, "later");
  later.write({ [`${root}till/sums.py`]: null });
  expect((await later.sh("cd / && till")).stderr).toContain("No module named 'till.sums'");
});

slowTest("an editable install in the user site is pointed at the worktree", async () => {
  const world = pythonWorld({ ...till(), "pyproject.toml": FLIT + PROJECT + SCRIPT });
  await world.sh(
    `PYTHONPATH=$(echo "$PIP_FIND_LINKS"/pip-*) python3 -m pip install --user --break-system-packages -e .`,
  );
  world.env.PATH += `:${world.home}/.local/bin`;

  const tree = await worktreeOf(world, "tree");
  tree.write({ "src/till/sums.py": "def total(): return 7\n" });
  expect(await tree.sh("till")).toMatchObject({ status: 7 });
});

test("requirements files decide what is there, and pip cannot take the user's packages away", async () => {
  const world = pythonWorld({ ...till(""), "requirements.txt": "\uFEFFsix\r\n" });
  const files = await world.activate("env", "six");
  const before = files();
  const tree = await worktreeOf(world, "tree");

  expect(await tree.sh("pip uninstall --yes six; python -c 'import six'")).toMatchObject({ status: 0 });
  tree.write({ "requirements.txt": "iniconfig\n" });
  const { stderr } = await tree.sh("python3 -m deskmoot_install && python -c 'import iniconfig, six'");
  expect(stderr).toContain("No module named 'six'");
  expect(files()).toEqual(before);
});

test("an import that the change adds must be declared, and what the project left undeclared still works", async () => {
  const world = pythonWorld({
    ...till(""),
    "requirements.txt": "# No six yet.\n",
    "pyproject.toml": PROJECT,
  });
  await world.activate("env", "pytest six");
  expect(await world.deliver("echo 'import six' >> till/sums.py")).toMatch(/^(?!merged).*pytest.*exited 2/s);

  world.repository.commit({ "tool.py": "import flit_core\n" });
  const site = `${world.env.VIRTUAL_ENV}/lib/${readdirSync(`${world.env.VIRTUAL_ENV}/lib`)[0]}/site-packages`;
  for (const [name, module, needs] of [
    ["flit_core", "flit_core", ""],
    ["cloud_store", "cloud/store", 'Requires-Dist: six; extra == "old"\n'],
    ["cloud_queue", "cloud/queue", ""],
  ]) {
    world.write({
      [`${site}/${module}.py`]: "",
      [`${site}/${name}-1.dist-info/RECORD`]: `${module}.py,,\n`,
      [`${site}/${name}-1.dist-info/METADATA`]: `Name: ${name}\nVersion: 1\n${needs}`,
    });
  }
  const tree = await worktreeOf(world, "tree");
  const modules = "flit_core pluggy six cloud.store cloud.queue";
  const found = async () =>
    (await tree.sh(`for each in ${modules}; do python -c "import $each" && printf "$each "; done`)).stdout;

  const apps = (...names) =>
    `INSTALLED_APPS = [\n  # "six",\n  ${names.map((name) => `"${name}",\n`).join("")}]\n`;
  tree.commit({
    "site/settings.py": `${apps("flit_core")}MIDDLEWARE = ["cloud.store.Cache"]\nREPORT = "six.xml"\n`,
    "pytest.ini": "[pytest]\naddopts = -p no:six\n[other]\ncommands = mkdir -p six\n",
  });
  expect(await found()).toBe("flit_core pluggy six cloud.queue ");
  tree.commit({ "site/settings.py": apps("six"), "pytest.ini": "[pytest]\naddopts = -p cloud.queue\n" });
  expect(await found()).toBe("flit_core pluggy cloud.store ");
  // What the target's settings name already need not be declared.
  world.repository.git("branch", "released", tree.git("rev-parse", "HEAD").trim());
  tree.commit({ "conftest.py": 'pytest_plugins = ("six.moves", "cloud.store")\n' });
  expect(await found()).toBe("flit_core pluggy six cloud.queue ");

  tree.commit({ "site/settings.py": null, "pytest.ini": null, "conftest.py": null });
  tree.commit({ "more.py": "import flit_core, pluggy, six as old\nfrom cloud import (store, queue)\n" });
  expect(await found()).toBe("flit_core pluggy ");
  tree.commit({ "environment.yml": "dependencies:\n  - pip:\n    - cloud-store[old]\n" });
  expect(await found()).toBe("flit_core pluggy six cloud.store ");
  tree.commit({ "environment.yml": null, "requirements.txt": null, "pyproject.toml": null });
  expect(await found()).toBe(`${modules} `);
});

test("a pytest plugin that the change is the first to use must be declared", async () => {
  const world = pythonWorld({ ...till(""), "requirements.txt": "pytest\n", "pyproject.toml": PROJECT });
  await world.activate("env", "pytest pytest-asyncio pytest-mock pytest-timeout");
  const mocks = "def test_mocks(\n    tmp_path: object,\n    mocker,\n): mocker.stub()\n";
  const driver = `printf '${mocks}' > tests/test_new.py`;
  expect(await world.deliver(driver)).toMatch(/^(?!merged).*pytest.*exited 1/s);

  const tree = await worktreeOf(world, "tree");
  const plugins = async (files) => {
    tree.commit({ "tests/test_new.py": "", "pytest.ini": "", ...files });
    const { stdout } = await tree.sh("pytest --version --version");
    return [...stdout.matchAll(/^ +pytest-(\w+)-/gm)].map(([, name]) => name).sort();
  };
  const waits = "import pytest\n@pytest.mark.asyncio\nasync def test_waits(): pass\n";
  expect(await plugins({ "tests/test_new.py": waits })).toEqual(["mock", "timeout"]);
  const settings = "[pytest]\r\nasyncio_mode = auto\r\naddopts = -q --timeout=9\r\n";
  expect(await plugins({ "pytest.ini": settings })).toEqual(["mock"]);

  const all = ["asyncio", "mock", "timeout"];
  const own = `import pytest\ntimeout = 9\n@pytest.fixture\ndef mocker(): pass\n# def old(event_loop_policy)\n${mocks}`;
  expect(await plugins({ "tests/test_new.py": own })).toEqual(all);
  expect(await plugins({ "tests/test_new.py": mocks, "requirements.txt": "pytest-mock\n" })).toEqual(all);

  // What the target's tests use already need not be declared.
  tree.commit({ "requirements.txt": "pytest\n" });
  world.repository.git("branch", "released", tree.git("rev-parse", "HEAD").trim());
  expect(await plugins({ "tests/test_new.py": mocks.replaceAll("mocker", "class_mocker") })).toEqual(all);
  expect(await plugins({ "tests/test_new.py": `import pytest_mock\n${mocks}` })).toEqual(all);
});

test("a project with unittest alone is checked", async () => {
  const tests =
    "import unittest, till\nclass T(unittest.TestCase):\n  def test(self): assert till.total() == 3\n";
  const world = pythonWorld({ ...till(""), "tests/test_till.py": tests });
  expect(await world.deliver("rm till/sums.py")).toMatch(/^(?!merged).*unittest.*exited 1/s);
  expect(await world.deliver("echo >> till/sums.py")).toMatch(MERGED);
});

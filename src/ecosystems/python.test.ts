import { expect, test } from "vitest";
import { projectFiles } from "./project-files.ts";
import { PIP_SETUP, python } from "./python.ts";

const project = (files) => projectFiles(Object.keys(files), async (path) => files[path]);
const toml = (text) => ({ "pyproject.toml": `[project]\nname = "till"\n${text}` });
const CASE = "import unittest\nclass T(unittest.TestCase): pass";

test.each([
  [
    { "uv.lock": "", ...toml('[dependency-groups]\ndocs = ["sphinx"]\nunit = ["pytest>=8"]') },
    "uv sync --locked --group unit",
    "uv run --group unit pytest",
  ],
  [{ "uv.lock": "", "pytest.ini": "", ...toml("") }, "uv sync --locked", "uv run --with pytest pytest"],
  [
    { "poetry.lock": "", ...toml('[project.optional-dependencies]\ntests = ["PyTest"]') },
    "poetry install --no-interaction --extras tests",
    "poetry run pytest",
  ],
  [{ "requirements/dev.txt": "pytest\r\n", "app.py": "" }, PIP_SETUP, "python3 -m pytest"],
  [{ "tests/test_a.py": CASE }, undefined, "python3 -m unittest discover -s tests"],
  [{ "tests/test_a.py": CASE, "tests/__init__.py": "" }, undefined, "python3 -m unittest"],
  [{ "tests/test_a.py": CASE, "tests/deep/test_b.py": CASE }, undefined, "python3 -m pytest"],
  [{ "go.mod": "", "tools/test_a.py": CASE, "requirements.txt": "mkdocs" }, undefined, undefined],
])("%j", async (files, setup, check) => {
  const found = await python.commands(project(files), {});
  expect([found.setup[0], found.check[0]]).toEqual([setup, check]);
});

test.each([
  ["sh: 1: uv: not found", "pip install uv"],
  ["sh: pytest: command not found", "pip install pytest"],
  ["/env/bin/python3: No module named pytest", "pip install pytest"],
  ["E   ModuleNotFoundError: No module named 'left_pad'", "pip install left-pad"],
  ["E   ModuleNotFoundError: No module named 'yaml'", "pip install pyyaml"],
  ["pytest: error: unrecognized arguments: --cov=till", "pip install pytest-cov"],
  ["E   ModuleNotFoundError: No module named 'till'", undefined],
  ["E   ModuleNotFoundError: No module named 'till.rates'", undefined],
  ["E   ModuleNotFoundError: No module named 'rates'", undefined],
  ["FAILED tests/test_till.py::test_total - assert 4 == 3", undefined],
])("what the machine lacks after %s", async (output, remedy) => {
  const lack = await python.lack(output, project(toml('dependencies = ["Left.Pad>1"]')), {});
  expect(lack?.remedy).toEqual(remedy && expect.stringContaining(remedy));
});

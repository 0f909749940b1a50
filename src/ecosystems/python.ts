import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { findProgram } from "../base/paths.ts";
import { commandLine } from "../base/shell-word.ts";
import { tryRead } from "../store/files.ts";
import {
  type CacheFolders,
  type CachePlan,
  downloadedTools,
  type Ecosystem,
  type Lack,
  type ProjectCommands,
  type ProjectFiles,
} from "./ecosystem.ts";
import { type Manifests, packageName, readManifests } from "./python-manifests.ts";

type Manager = NonNullable<Manifests["manager"]>;

/** A module of each worktree's own venv, which has pip install what the commit declares. */
export const PIP_SETUP = "python3 -m deskmoot_install";

const MANIFEST = /^(pyproject\.toml|setup\.(py|cfg)|Pipfile|(pytest|tox)\.ini|(uv|poetry|pdm)\.lock)$/;
const CONFIGS = ["pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "Pipfile"];
const OTHER_MANIFESTS = ["package.json", "go.mod", "Cargo.toml", "pom.xml", "gradlew", "Gemfile"];
const TEST_FILE = /(^|\/)(test(s|_[^/]*)?|[^/]*_test)\.py$/;
const SAMPLED_TESTS = 12;

const COMMON_PACKAGES = new Set(
  `aiohttp boto3 click django fastapi flask freezegun httpx hypothesis jinja2 lxml matplotlib numpy pandas
  pydantic pytest requests scipy setuptools sqlalchemy torch trio typing-extensions`.split(/\s+/),
);
const PACKAGE_OF_MODULE = new Map(
  Object.entries({
    PIL: "pillow",
    attr: "attrs",
    bs4: "beautifulsoup4",
    cv2: "opencv-python",
    dateutil: "python-dateutil",
    dotenv: "python-dotenv",
    jwt: "pyjwt",
    sklearn: "scikit-learn",
    yaml: "pyyaml",
  }),
);
const PACKAGE_OF_OPTION = { "--cov": "pytest-cov", "-n": "pytest-xdist", "--timeout": "pytest-timeout" };

export const python: Ecosystem = { commands, lack, caches };

async function caches(
  folders: CacheFolders,
  _projects: ProjectFiles[],
  env: NodeJS.ProcessEnv,
): Promise<CachePlan[]> {
  const { own, downloads, home } = folders;
  const variables = {
    PIP_CACHE_DIR: join(downloads, "pip"),
    UV_CACHE_DIR: join(downloads, "uv"),
    // Through a link, an edit in the venv would change the cache.
    UV_LINK_MODE: process.platform === "darwin" ? "clone" : "copy",
    UV_TOOL_DIR: join(own, "uv-tools"),
    UV_TOOL_BIN_DIR: join(own, "bin"),
    UV_PYTHON_BIN_DIR: join(own, "bin"),
    POETRY_CACHE_DIR: join(downloads, "poetry"),
    PDM_CACHE_DIR: join(downloads, "pdm"),
    PDM_LOG_DIR: join(own, "pdm-logs"),
    PIPENV_CACHE_DIR: join(downloads, "pipenv"),
    VIRTUALENV_OVERRIDE_APP_DATA: join(downloads, "virtualenv"),
  };
  const users =
    env.UV_PYTHON_INSTALL_DIR || join(env.XDG_DATA_HOME || join(home, ".local/share"), "uv/python");
  // uv passes over a Python whose folder is a link.
  return [
    { env: variables },
    downloadedTools(folders, { variable: "UV_PYTHON_INSTALL_DIR", users, entries: ["*/*"] }),
  ];
}

async function commands(project: ProjectFiles, env: NodeJS.ProcessEnv): Promise<ProjectCommands | undefined> {
  if (!project.paths.some((path) => path.endsWith(".py") || MANIFEST.test(path))) return undefined;

  const manifests = await readManifests(project);
  const runner = await runnerOf(project, manifests);
  const manager = usedManager(manifests, env);
  const direct = runner === "pytest" ? ["pytest", "python3 -m pytest", "python -m pytest"] : [];

  if (!manager) {
    const check = runner ? [runner === "pytest" ? "python3 -m pytest" : `python3 ${runner}`] : [];
    const declares = manifests.isPackage || manifests.declared.size > 0;
    const isMainLanguage = runner !== undefined || !project.has(...OTHER_MANIFESTS);
    return { setup: declares && isMainLanguage ? [PIP_SETUP] : [], check, tools: [...direct, ...check] };
  }

  const { install, run } = managerCommands(manager, manifests, project);
  const isUndeclared = manager === "uv" && !manifests.declared.has("pytest") && manifests.name !== undefined;
  const test = runner === "pytest" ? `${isUndeclared ? "--with pytest " : ""}pytest` : `python ${runner}`;
  return { setup: [install], check: runner ? [`${run} ${test}`] : [], tools: [manager, ...direct] };
}

/** Someone who has a venv active and not the project's manager works with pip. */
function usedManager({ manager }: Manifests, env: NodeJS.ProcessEnv): Manager | undefined {
  return manager && env.VIRTUAL_ENV && !findProgram(manager, env) ? undefined : manager;
}

function managerCommands(
  manager: Manager,
  { selections, isWorkspace }: Manifests,
  { has }: ProjectFiles,
): { install: string; run: string } {
  const options = (extra: string, group: string): string => {
    // Every manager installs the group `dev` unasked, but for Poetry it may be optional.
    const asked = selections.filter(
      (each) => manager === "poetry" || each.kind === "extra" || each.name !== "dev",
    );
    const words = asked.map(({ kind, name }) => ` ${kind === "extra" ? extra : group} ${commandLine(name)}`);
    return [...new Set(words)].join("");
  };

  switch (manager) {
    case "uv": {
      const chosen = (isWorkspace ? " --all-packages" : "") + options("--extra", "--group");
      return { install: `uv sync${has("uv.lock") ? " --locked" : ""}${chosen}`, run: `uv run${chosen}` };
    }
    case "poetry":
      return {
        install: `poetry install --no-interaction${options("--extras", "--with")}`,
        run: "poetry run",
      };
    case "pdm":
      return { install: `pdm sync${options("--group", "--group")}`, run: "pdm run" };
    case "pipenv":
      return { install: "pipenv sync --dev", run: "pipenv run" };
  }
}

/** `pytest`, or the arguments for Python that run the tests. */
async function runnerOf(
  { has, text, paths }: ProjectFiles,
  manifests: Manifests,
): Promise<string | undefined> {
  const configs = await Promise.all(CONFIGS.map(text));
  const isNamed = manifests.declared.has("pytest") || configs.some((config) => /\bpytest\b/.test(config));
  if (isNamed || has("pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py")) return "pytest";

  const tests = paths.filter((path) => TEST_FILE.test(path));
  const isStray = !paths.some((path) => MANIFEST.test(path)) && has(...OTHER_MANIFESTS);
  // With no runner named, a `test` target knows better how the tests are run.
  if (tests.length === 0 || isStray || /^test\s*:/m.test(await text("Makefile"))) return undefined;
  if (has("manage.py")) return "manage.py test";

  const sources = await Promise.all(tests.slice(0, SAMPLED_TESTS).map(text));
  if (sources.some((source) => /^(import pytest|from pytest|(async )?def test_)/m.test(source)))
    return "pytest";
  if (!sources.some((source) => /\bunittest\b|TestCase\b/.test(source))) return undefined;

  // Discovery passes over other names, and folders that are not packages, without a word.
  const isFound = (path: string, start: string): boolean =>
    dirname(path) === start ||
    (dirname(path) !== "." && has(`${dirname(path)}/__init__.py`) && isFound(dirname(path), start));
  const start = [".", "tests", "test", "src"].find((folder) =>
    tests.every((path) => basename(path).startsWith("test") && isFound(path, folder)),
  );
  if (start === undefined) return "pytest";
  return start === "." ? "-m unittest" : `-m unittest discover -s ${start}`;
}

async function lack(
  output: string,
  project: ProjectFiles,
  env: NodeJS.ProcessEnv,
): Promise<Lack | undefined> {
  const program = /(?:^|: )(uv|poetry|pdm|pipenv|tox|nox|pytest|python3?): (?:command )?not found/m.exec(
    output,
  )?.[1];
  if (program?.startsWith("python") || /No module named '?(pip|deskmoot_install)\b/.test(output)) {
    const remedy =
      process.platform === "darwin" ? "brew install python" : "sudo apt-get install python3 python3-venv";
    return { cause: "Python 3 with pip and venv is not installed.", remedy };
  }
  const version = /pyenv: version `([\w.-]+)' is not installed/.exec(output)?.[1];
  if (version) return { cause: `Python ${version} is not installed.`, remedy: `pyenv install ${version}` };
  if (program && program !== "pytest") {
    return { cause: `${program} is not installed, or is not on PATH.`, remedy: toolRemedy(program, env) };
  }

  const manifests = await readManifests(project);
  const lacksRunner = program || /(Failed to spawn|Command not found): `?pytest\b/.test(output);
  const missing = lacksRunner ? "pytest" : missingPackage(output, project, manifests);
  if (!missing) return undefined;

  const manager = usedManager(manifests, env);
  const add = manager === "pipenv" ? "install" : "add";
  return {
    cause: `The Python package ${missing} is not installed.`,
    remedy: manager ? `${manager} ${add} --dev ${missing}` : pipRemedy(missing, env),
  };
}

/** A name that is neither declared nor well known may be a module that the task is to write. */
function missingPackage(output: string, { paths }: ProjectFiles, manifests: Manifests): string | undefined {
  for (const [, module = ""] of output.matchAll(/No module named '?(\w+)(?![\w.])/g)) {
    const name = PACKAGE_OF_MODULE.get(module) ?? packageName(module);
    const own = new RegExp(`(^|/)${module}(/|\\.py$)`);
    if (name === manifests.name || paths.some((path) => own.test(path))) continue;

    const declared = [name, `python-${name}`, `py${name}`].find((each) => manifests.declared.has(each));
    if (declared) return declared;
    if (COMMON_PACKAGES.has(name) || PACKAGE_OF_MODULE.has(module) || name.startsWith("pytest-")) return name;
  }

  const refused = /error: unrecognized arguments:(.*)/.exec(output)?.[1] ?? "";
  return Object.entries(PACKAGE_OF_OPTION).find(([option]) => refused.includes(` ${option}`))?.[1];
}

function toolRemedy(tool: string, env: NodeJS.ProcessEnv): string {
  if (findProgram("uv", env)) return `uv tool install ${tool}`;
  if (findProgram("pipx", env)) return `pipx install ${tool}`;

  // A system's Python may refuse `pip install`, so the tool gets a venv of its own.
  const venv = `~/.local/share/${tool}-venv`;
  return [
    `python3 -m venv ${venv}`,
    `${venv}/bin/pip install ${tool}`,
    "mkdir -p ~/.local/bin",
    `ln -sf ${venv}/bin/${tool} ~/.local/bin/`,
    'export PATH="$HOME/.local/bin:$PATH"',
  ].join(" && ");
}

function pipRemedy(name: string, env: NodeJS.ProcessEnv): string {
  const prefix = activePrefix(env);
  if (!prefix) {
    const venv = "{ test -d .venv || python3 -m venv --system-site-packages .venv; }";
    return `${venv} && . .venv/bin/activate && python3 -m ensurepip && python3 -m pip install ${name}`;
  }

  const interpreter = commandLine(join(prefix, "bin/python"));
  const install = `${interpreter} -m pip install ${name}`;
  if (existsSync(join(prefix, "bin/pip3"))) return install;
  const isUvs = /^uv =/m.test(tryRead(join(prefix, "pyvenv.cfg")) ?? "");
  return isUvs
    ? `uv pip install --python ${interpreter} ${name}`
    : `${interpreter} -m ensurepip && ${install}`;
}

/** Conda's `base` is active in every shell, so it says nothing about a project. */
export function activePrefix(env: NodeJS.ProcessEnv): string | undefined {
  return env.VIRTUAL_ENV || (env.CONDA_DEFAULT_ENV === "base" ? undefined : env.CONDA_PREFIX);
}

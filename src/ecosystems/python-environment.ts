import { execFile } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, isAbsolute, join, relative } from "node:path";
import { promisify } from "node:util";
import { digest } from "../base/names.ts";
import { isWithin, realPath } from "../base/paths.ts";
import { Refusal } from "../base/refusal.ts";
import { gitList } from "../git/git.ts";
import { gitDirAt } from "../git/layout.ts";
import { commonDir, filesOfHead } from "../git/repository.ts";
import { namesIn, tryRead, tryStat } from "../store/files.ts";
import { withLock } from "../store/lock.ts";
import { writeWhole } from "../store/write.ts";
import type { ProjectFiles } from "./ecosystem.ts";
import { projectFiles, readInside } from "./project-files.ts";
import { activePrefix, PIP_SETUP } from "./python.ts";
import {
  branchesUnder,
  type Imports,
  importsOfChange,
  listedPackages,
  NO_IMPORTS,
} from "./python-imports.ts";
import { type Manifests, readManifests } from "./python-manifests.ts";
import { INSTALL, MAKE_VENV } from "./python-scripts.ts";

type Variables = Record<string, string>;

/** Where the user has the project, and how its worktrees are set up. */
interface PythonProject {
  repository: string;
  checkout: string;
  worktrees: string;
  folder?: string;
  setup: string[];
  copy: string[];
}

/** What the two scripts go by. */
interface Plan extends Pick<Manifests, "name" | "isPackage" | "requirementFiles"> {
  worktree: string;
  project: string;
  usersProject: string;
  checkouts: string[];
  hasUsersManifests: boolean;
  declared: string[];
  dropped: string[];
  listed: string[];
  imports: Imports;
  requirements: string[];
  extras: string[];
  groups: string[];
}

/** What `MAKE_VENV` reports, and what it was made from. */
interface Made {
  key: string;
  sites: string[];
  reads: string[];
}

const PYTHON_FILE = /(\.py|pyproject\.toml|requirements.*\.txt|Pipfile|setup\.cfg)$/;
/** A script here and there does not make a Python project. */
const PROJECT_FILE = /(?<!\.py)$|(^|\/)(setup|__init__|conftest|tests?|test_[^/]*|[^/]*_test)\.py$/;
const PYTHON_TOOLS = /\b(pip3?|python3?|uv|poetry|venv)\b/;
const BUILD_MANIFESTS = ["pyproject.toml", "setup.py", "setup.cfg"];
const USUAL_VENVS = [".venv", "venv", "env"];
const MANAGERS_AND_VENVS = /\b(venv|virtualenv|poetry|pdm|pipenv|uv sync)\b/;
const MAKE_TIMEOUT_MS = 120_000;

/** Each would send an install to the user's own environment, or a run to what is installed there. */
const REDIRECTS =
  /^(VIRTUAL_ENV(_PROMPT)?|CONDA_(PREFIX|DEFAULT_ENV)|PYTHONHOME|PIP_(TARGET|PREFIX|ROOT|PYTHON)|UV_(PROJECT|PROJECT_ENVIRONMENT|ACTIVE|SYSTEM_PYTHON|NO_SYNC)|(POETRY|PIPENV)_ACTIVE)$/;

const SETTINGS = {
  PIP_USER: "false",
  // In the worktree, a manager's venv goes when that does.
  POETRY_VIRTUALENVS_CREATE: "true",
  POETRY_VIRTUALENVS_IN_PROJECT: "true",
  PIPENV_VENV_IN_PROJECT: "1",
  PDM_VENV_IN_PROJECT: "true",
  // An import would otherwise write into the user's packages.
  PYTHONDONTWRITEBYTECODE: "1",
};

/** Gives `env` with a Python that imports this worktree's code and installs only into a venv of that worktree. */
export async function withWorktreePython(
  env: Variables,
  users: NodeJS.ProcessEnv,
  site: PythonProject,
  worktree: string,
): Promise<Variables> {
  if (!existsSync(gitDirAt(worktree) ?? "")) return env;
  const tracked = (await filesOfHead(worktree))
    .map(({ path }) => path)
    .filter((path) => PYTHON_FILE.test(path));
  const setup = site.setup.join("\n");
  const isPython =
    tracked.some((path) => users.VIRTUAL_ENV || PROJECT_FILE.test(path)) ||
    PYTHON_TOOLS.test([setup, ...site.copy].join("\n"));
  if (!isPython) return env;

  const project = join(worktree, site.folder ?? "");
  const manifests = await readManifests(filesIn(site, worktree, tracked));
  const home = homeOf(worktree);
  const interpreter = await usersInterpreter(users, site);
  if (interpreter) {
    const plan = await planFor(site, worktree, tracked, manifests);
    mkdirSync(home, { recursive: true });
    await withLock(join(home, "lock"), () => ensureVenv(home, interpreter, plan, users));
  }

  const venv = join(home, "venv");
  const isMade = readMade(home) !== undefined;
  const inTree = [...new Set([project, worktree])].map((folder) => join(folder, ".venv"));
  const usersPrograms = isMade && users.VIRTUAL_ENV && join(users.VIRTUAL_ENV, "bin");
  const path = [
    ...[...inTree, venv].map((folder) => join(folder, "bin")),
    ...(env.PATH ?? "").split(delimiter).filter((folder) => folder !== usersPrograms),
  ];

  // A manager makes its own venv only if none is active.
  const makesItsOwn = MANAGERS_AND_VENVS.test(setup) || (manifests.manager && !setup.includes(PIP_SETUP));
  const kept = Object.entries(env).filter(
    ([name, value]) => !REDIRECTS.test(name) && !(name === "UV_PYTHON" && isAbsolute(value)),
  );
  return {
    ...Object.fromEntries(kept),
    ...SETTINGS,
    ...(isMade && !makesItsOwn && { VIRTUAL_ENV: venv }),
    ...(users.PYTHONPATH && { PYTHONPATH: movedPythonPath(users.PYTHONPATH, site, worktree) }),
    PATH: path.join(delimiter),
  };
}

/** The folders outside the worktree that its Python reads, once `withWorktreePython` has run. Some may lie in the checkout. */
export function pythonReadPaths(worktree: string): string[] {
  const home = homeOf(worktree);
  const made = readMade(home);
  return made ? [...new Set([home, ...made.reads])] : [];
}

/** The venv, and the stand-ins that its install removes. The rest is read by us, so no job may change it. */
export function pythonWritePaths(worktree: string): string[] {
  const home = homeOf(worktree);
  const standIns = namesIn(join(home, "borrowed")).filter((name) => name.startsWith("own-"));
  return ["venv", ...standIns.map((name) => join("borrowed", name))]
    .map((path) => join(home, path))
    .filter((path) => tryStat(path, lstatSync)?.isDirectory());
}

/** Stands for a copy of the user's venv, whose path files and shebangs would lead back to the checkout. */
export function linkWorktreeVenv(worktree: string, destination: string): void {
  mkdirSync(destination, { recursive: true });
  for (const name of ["bin", "lib", "pyvenv.cfg"]) {
    symlinkSync(join(homeOf(worktree), "venv", name), join(destination, name));
  }
}

/** In the worktree's Git folder, so that it is never committed and the two vanish together. */
function homeOf(worktree: string): string {
  return join(gitDirAt(worktree) ?? join(worktree, ".git"), "deskmoot-python");
}

/** The active environment is remembered, since a run may be resumed from a shell that lacks it. */
async function usersInterpreter(users: NodeJS.ProcessEnv, site: PythonProject): Promise<string | undefined> {
  const note = join(await commonDir(site.repository), `deskmoot-python-${digest(usersProject(site), 8)}`);
  const remembered = tryRead(note);
  const active = activePrefix(users);
  if (active && active !== remembered && existsSync(join(active, "bin/python3"))) writeWhole(note, active);

  const venvs = [usersProject(site), site.checkout]
    .flatMap((folder) => [...USUAL_VENVS, ...site.copy].map((name) => join(folder, name)))
    .filter((folder) => existsSync(join(folder, "pyvenv.cfg")));
  const folders = [
    ...[active, remembered, ...venvs].flatMap((prefix) => (prefix ? [join(prefix, "bin")] : [])),
    ...(users.PATH ?? "").split(delimiter).filter(isAbsolute),
  ];
  return folders.map((folder) => join(folder, "python3")).find((file) => existsSync(file));
}

function usersProject({ checkout, repository, folder = "" }: PythonProject): string {
  return (
    [join(checkout, folder), join(repository, folder), checkout].find((path) => existsSync(path)) ??
    repository
  );
}

function filesIn({ folder }: PythonProject, top: string, tracked: string[]): ProjectFiles {
  const project = join(top, folder ?? "");
  const prefix = folder ? `${folder}/` : "";
  const paths = tracked.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
  const present = [...new Set([...paths, ...namesIn(project)])];
  return projectFiles(present, async (path) => readInside(top, join(project, path)));
}

async function planFor(
  site: PythonProject,
  worktree: string,
  tracked: string[],
  manifests: Manifests,
): Promise<Plan> {
  const { name, isPackage, dependencies, selections, requirementFiles, declared } = manifests;
  const project = join(realPath(worktree), site.folder ?? "");
  const theirs = usersProject(site);
  const before = await readManifests(filesIn(site, site.checkout, tracked));
  const listed = await gitList(worktree, ["worktree", "list", "--porcelain", "-z"]);
  const worktrees = listed.flatMap((line) => /^worktree (.*)/s.exec(line)?.[1] ?? []);

  const jobsBranches = branchesUnder(site.worktrees, site.checkout, listed);
  const hasCode = tracked.some((path) => path.endsWith(".py"));

  const extras = selections.filter(({ kind }) => kind === "extra");
  const groups = selections.filter(({ kind }) => kind === "group");
  return {
    worktree: realPath(worktree),
    project,
    usersProject: theirs,
    // Longest first, since one may lie in another.
    checkouts: [site.checkout, site.repository, ...worktrees]
      .map(realPath)
      .sort((a, b) => b.length - a.length),
    name,
    isPackage,
    hasUsersManifests: BUILD_MANIFESTS.every(
      (file) => readInside(worktree, join(project, file)) === tryRead(join(theirs, file)),
    ),
    declared: [...declared],
    // A fresh clone would not get what the commit no longer declares.
    dropped: [...before.declared].filter((each) => !declared.has(each)),
    listed: await listedPackages(filesIn(site, worktree, tracked)),
    imports: hasCode ? await importsOfChange(worktree, jobsBranches, homeOf(worktree)) : NO_IMPORTS,
    requirementFiles,
    requirements: [...dependencies, ...extras.flatMap(({ requirements }) => requirements)],
    extras: extras.map((extra) => extra.name),
    groups: groups.flatMap(({ requirements }) => requirements),
  };
}

async function ensureVenv(
  home: string,
  interpreter: string,
  plan: Plan,
  users: NodeJS.ProcessEnv,
): Promise<void> {
  // A folder of packages changes its time whenever the user installs or removes one.
  const keyOf = (sites: string[]): string =>
    JSON.stringify([
      interpreter,
      plan.worktree,
      plan.name,
      plan.dropped,
      withheldBy(plan, sites),
      sites.map((site) => tryStat(site)?.mtimeMs),
    ]);

  writeWhole(join(home, "plan.json"), JSON.stringify(plan));
  const last = readMade(home);
  if (last && last.key === keyOf(last.sites) && tryStat(join(home, "venv"), lstatSync)?.isDirectory()) return;

  rmSync(join(home, "made.json"), { force: true });
  writeWhole(join(home, "install.py"), INSTALL);
  // The folder decides which Python a version manager such as pyenv starts.
  const options = { cwd: plan.usersProject, env: users, timeout: MAKE_TIMEOUT_MS };
  const run = (...args: string[]): Promise<{ stdout: string }> =>
    promisify(execFile)(interpreter, ["-E", "-B", "-c", ...args], options);

  try {
    const { stdout } = await run(MAKE_VENV, home);
    const made = JSON.parse(stdout.trim().split("\n").at(-1) ?? "") as Made;
    writeWhole(join(home, "made.json"), JSON.stringify({ ...made, key: keyOf(made.sites) }));
  } catch (cause) {
    const { stderr = "" } = cause as { stderr?: string };
    // A Python that does not even start tells that to the command that needs it, if any does.
    if (!(await run("pass").catch(() => undefined))) return;

    const said = stderr.trim().split("\n").slice(-6).join("\n");
    throw new Refusal("setup", `${interpreter} could not make a venv for ${plan.worktree}.\n${said}`, {
      hint: "Activate an environment with Python 3.8 or later, then try again.",
      cause,
    });
  }
}

/** What decides which packages are withheld. A change that uses nothing new of them leaves the venv as it is. */
function withheldBy({ imports, declared, listed }: Plan, sites: string[]): string {
  const { earlier, named, asked } = imports;
  if ([imports, named, asked].every(({ added }) => added.length === 0)) return "";
  const topOf = (name: string): string | undefined => name.split(".")[0];
  const installed = new Set(sites.flatMap(namesIn).map(topOf));
  const added = [imports, named].map((each) => each.added.filter((name) => installed.has(topOf(name))));
  if (added.flat().length + asked.added.length === 0) return "";
  return digest(JSON.stringify([added, earlier, named.earlier, asked, declared, listed]), 16);
}

function readMade(home: string): Made | undefined {
  const text = tryRead(join(home, "made.json"));
  return text ? (JSON.parse(text) as Made) : undefined;
}

function movedPythonPath(value: string, { checkout, repository }: PythonProject, worktree: string): string {
  const moved = (folder: string): string => {
    const real = isAbsolute(folder) ? realPath(folder) : "";
    const root = [checkout, repository].find((each) => isWithin(each, real));
    return root ? join(worktree, relative(root, real)) : folder;
  };
  return value.split(delimiter).map(moved).join(delimiter);
}

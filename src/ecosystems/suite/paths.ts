import { posix } from "node:path";

// What a path alone says of its file.

const SCRIPT = "[cm]?[jt]sx?";
const CODE = new RegExp(
  `\\.(${SCRIPT}|py|go|rs|rb|php|pl|t|lua|exs?|java|kts?|scala|groovy|gradle|cs|fs|swift|dart|c|cc|cpp|sh|bash|zsh|bats|feature)$`,
);

const anyOf = (...patterns: string[]): RegExp => new RegExp(`(^|/)(${patterns.join("|")})$`);

const TEST_FOLDER =
  /(^|\/)([Tt]ests?|e2e|cypress|__(tests?|snapshots|fixtures)__|test[_-]?(data|utils?|helpers?|fixtures)|(unit|integration)[_-]tests?|[^/]+\.Tests)\/|^fixtures\//;
/** A folder of this name may hold a specification instead. */
const SPEC_FOLDER = /(^|\/)specs?\/(?!.*\.(md|rst|txt|html)$)/;
const TEST_NAME = anyOf(
  `([^/]*[._-])?tests?(-d)?\\.${SCRIPT}`,
  `[^/]*\\.(spec|cy)\\.${SCRIPT}`,
  `test[_-][^/]*\\.(${SCRIPT}|py|rb|c|cc|cpp|lua|sh)`,
  "([^/]*[._-])?tests?\\.(py|rs|rb|exs|c|cc|cpp|dart|lua|sh)",
  "[^/]*(_test\\.go|_spec\\.(rb|lua)|\\.(bats|feature|snap))",
  "[^/]*[a-z0-9](Tests?|IT)\\.(java|kt|scala|groovy|cs|fs|swift|php)",
);

const HARNESS = anyOf(
  "(vitest|vite|jest|babel|playwright|cypress|ava|karma|wdio|node)\\.([\\w-]+\\.)?(config|conf|workspace|projects)\\.[\\w.]+",
  `((vitest|jest|mocha|tests?)[._-]?[sS]etup|setup[._-]?([tT]ests?|[jJ]est|[vV]itest)|global[._-]?[sS]etup)\\.${SCRIPT}`,
  `(tests?|__tests__|spec)/setup\\.${SCRIPT}`,
  "\\.(mocharc|babelrc|swcrc|taprc|nycrc|c8rc|npmrc|yarnrc|pnpmfile|env\\.test)(\\.\\w+)?",
  "mocha\\.opts|jasmine\\.json|bunfig\\.toml|turbo\\.json|nx\\.json|tsconfig(\\.[\\w-]+)?\\.json",
  "(__mocks__|node_modules/\\.bin)/.+",
  "(conftest|sitecustomize|usercustomize|noxfile)(\\.py|/__init__\\.py)",
  "\\.?pytest\\.(ini|toml)|tox\\.(ini|toml)|\\.coveragerc|[^/]+\\.pth|[^/]+-info/entry_points\\.txt",
  "\\.cargo/config(\\.toml)?|\\.config/nextest\\.toml",
  "mvnw|gradlew|\\.mvn/[^/]+|junit-platform\\.properties|testng\\.xml|[^/]+\\.runsettings",
  "\\.rspec|Rakefile|(spec|rails|test)_helper\\.(rb|exs)|phpunit(\\.dist)?\\.xml(\\.dist)?",
);

/** Python looks in the current folder first, so a module there replaces a runner, or one that the runner imports. */
const RUNNERS_MODULES = new Set(
  `pytest _pytest py pluggy iniconfig packaging pygments unittest doctest nose2 tox nox coverage argparse ast bdb
  bisect cmd code codeop collections contextlib copy dataclasses datetime decimal difflib dis email enum fnmatch
  functools gettext glob heapq importlib inspect json keyword linecache locale logging numbers opcode operator
  pathlib pdb pkgutil platform pprint random re reprlib runpy shlex shutil signal string struct subprocess tempfile
  textwrap threading token tokenize tomllib traceback types typing uuid warnings weakref xml zipfile`.split(
    /\s+/,
  ),
);

const PRODUCT_FOLDER = /(^|\/)(src|source|lib|app|pkg|cmd|internal|bin|dist)\//;
const TOOLING_FOLDER = /^(scripts?|tools?|tooling|ci|hack|checks?|qa|\.[^/]+)\//;
const TOOLING_WORD = /(^|[._-])(checks?|tests?|asserts?|assertions|cases|harness|ci)([._-]|$)/i;

export function isCode(path: string): boolean {
  return CODE.test(path);
}

/** A test, or something that only tests use: a fixture, a snapshot, a helper. */
export function isTestPath(path: string): boolean {
  return isNamedAsTest(path) || TEST_FOLDER.test(path) || SPEC_FOLDER.test(path);
}

/** Most runners collect files by such a name. */
export function isNamedAsTest(path: string): boolean {
  return TEST_NAME.test(path);
}

/** Runners read these without being told to. */
export function isHarnessPath(path: string): boolean {
  return HARNESS.test(path);
}

/** Whether a new file at this path would be loaded in the place of a test runner. */
export function shadowsRunner(path: string, folder: string): boolean {
  const [, place = "", name = ""] = /^(?:(.*?)\/)??(\w+)(?:\/__(?:init|main)__)?\.pyc?$/.exec(path) ?? [];
  const isSearchedFirst = place === "" || place === folder;
  return isSearchedFirst
    ? RUNNERS_MODULES.has(name)
    : place === posix.join(folder, "src") && name === "pytest";
}

export function isInProductFolder(path: string): boolean {
  return PRODUCT_FOLDER.test(path) && !TOOLING_FOLDER.test(path);
}

/** Only at the top of one of these projects: deeper down, `tools/` is a part of the product. */
export function isInToolingFolder(path: string, projects: string[]): boolean {
  return projects.some(
    (project) =>
      (project === "" || path.startsWith(`${project}/`)) &&
      TOOLING_FOLDER.test(posix.relative(`/${project}`, `/${path}`)),
  );
}

/** Whether a folder of such a name lies anywhere on the path. */
export function mayBeInToolingFolder(path: string): boolean {
  return path.split("/").some((name, at, names) => at < names.length - 1 && TOOLING_FOLDER.test(`${name}/`));
}

export function hasToolingName(path: string): boolean {
  return TOOLING_WORD.test(posix.basename(path));
}

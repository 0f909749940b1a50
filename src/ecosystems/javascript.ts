import { join, posix } from "node:path";
import { findProgram } from "../base/paths.ts";
import {
  type CacheFolders,
  type CachePlan,
  downloadedTools,
  type Ecosystem,
  isNotFound,
  type Lack,
  type ProjectCommands,
  type ProjectFiles,
} from "./ecosystem.ts";
import {
  commandsReached,
  memberFolders,
  memberScript,
  type Package,
  type PackageManager,
  packageManagerOf,
  programOf,
  readMembers,
  readPackage,
} from "./js-packages.ts";
import { filesIn } from "./project-files.ts";

const RUNNERS = new Set(
  "vitest jest mocha ava tap tape uvu jasmine karma playwright cypress borp tsd tsc c8 nyc".split(" "),
);
const PLACEHOLDER_TEST = /^echo\b(?=[^&;|]*no tests?\b)[^&;|]*((&&|;)\s*exit \d+)?$/i;

const NO_DOWNLOAD =
  /^npm (error|ERR!) code (ENOTFOUND|EAI_AGAIN|ECONN\w+|ETIMEDOUT|ENETUNREACH|ENOTCACHED|ETARGET|E40[134]|E5\d\d|\w*CERT\w*)|ERR_PNPM_(FETCH_\d+|META_FETCH_FAIL|NO_OFFLINE_\w+|NO_MATCHING_VERSION)|^error .*(https?:\/\/.*(Request failed|getaddrinfo|ECONN|Not found)|getaddrinfo E|connect ECONN|in offline mode|versions for .* in our cache)|YN0035|YN0080|YN0001: .*RequestError|Error when performing the request to|Network access disabled by the environment/m;
const WRONG_ENGINE =
  /^npm (error|ERR!) code EBAD(ENGINE|DEVENGINES)|ERR_PNPM_UNSUPPORTED_ENGINE|^error .*The engine "node" is incompatible/m;

const INSTALL_SCRIPT = /^(pnpm:devPreinstall|(pre|post)?(install|prepare|dependencies)|prepublish)$/;
/** Settings by which an install reads further files of the repository, or runs code from it. */
const READS_MORE =
  /\b(file|link|portal|patch|exec):|["' ]\.\.?\/|\.(tgz|tar|tar\.gz)"|patchedDependencies|injected|inject-?workspace|pnpmfile|configDependencies|plugins|yarn-?path|offline-mirror|install-links|node-?options|script-?shell|^(user|global)config|^cafile/im;
const INSTALL_SETTINGS = [".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml"];
const INSTALL_CODE = [
  "**/binding.gyp",
  ".pnpmfile.*",
  "yarn.config.cjs",
  ".yarn/**",
  ".pnp.*",
  ".env.yarn",
  ".corepack.env",
];

const OUTPUT_FOLDER = /^(dist|build|lib|out|cjs|esm)$/;
const BUILDER = /^(build|compile)(:|$)|^(turbo|nx|tsup|tsdown|rollup|unbuild|webpack)$/;
const TEST_FILE = /(^|\/)(tests?|spec|__tests__)(\/.*)?\.[cm]?[jt]sx?$|[.-](test|spec)\.[cm]?[jt]sx?$/;
const IMPORT = /\b(?:from|import|require)[ \t(]{0,3}["']([^"'\n]+)["']/g;

/** Each is read with a process of its own, and a suite that loads a build mostly does so throughout. */
const SAMPLED_TESTS = 12;

export const javascript: Ecosystem = {
  manifests: ["package.json"],
  commands,
  memberChecks,
  lack,
  setupInputs,
  caches: javascriptCaches,
};

async function commands(project: ProjectFiles, env: NodeJS.ProcessEnv): Promise<ProjectCommands | undefined> {
  if (!project.has("package.json", "pnpm-workspace.yaml")) return undefined;

  const manager = await packageManagerOf(project);
  const program = await programOf(manager, project, env);
  const [top, members] = await Promise.all([readPackage(project), readMembers(project)]);

  const tests = hasTests(top) ? [ownTest(manager)] : memberTests(manager, members);
  const built = tests.length > 0 ? await packagesToBuild(project, top, members) : [];
  // The build is part of the check, since setup comes before the driver's change.
  const builds = built.map((each) =>
    each === top ? "run build" : memberScript(manager.tool, each.folder, "build"),
  );
  const steps = [...builds, ...tests].map((args) => `${program} ${args}`);
  return {
    setup: [`${program} ${manager.install}`],
    check: steps.length > 0 ? [steps.join(" && ")] : [],
    tools: [program, ...[top, ...members].flatMap(runnersOf)],
  };
}

async function memberChecks(
  workspace: ProjectFiles,
  path: string,
  env: NodeJS.ProcessEnv,
): Promise<string[] | undefined> {
  if (!(await memberFolders(workspace)).includes(path)) return undefined;

  const [top, member] = await Promise.all([readPackage(workspace), readPackage(workspace, path)]);
  const everywhere = /^(--workspaces|-ws|-r|--recursive|workspaces)$/;
  const runsAll = (words: string[]) => words.includes("test") && words.some((word) => everywhere.test(word));
  if (!hasTests(member) || !hasTests(top) || commandsReached(top, ["test"]).some(runsAll)) return [];

  const manager = await packageManagerOf(workspace);
  return [`${await programOf(manager, workspace, env)} ${ownTest(manager)}`];
}

function hasTests({ scripts }: Package): boolean {
  const test = scripts.get("test")?.trim();
  return Boolean(test) && !PLACEHOLDER_TEST.test(test ?? "");
}

/** `bun test` is Bun's own runner, not the script. */
function ownTest({ tool }: PackageManager): string {
  return tool === "bun" ? "run test" : "test";
}

/** Members are named one by one where the tool would stumble on a missing script or on `npm init`'s. */
function memberTests({ tool }: PackageManager, members: Package[]): string[] {
  const tested = members.filter(hasTests);
  const canRunAll = tested.length > 0 && members.every((each) => hasTests(each) || !each.scripts.has("test"));
  if (canRunAll && tool === "npm") return ["test --workspaces --if-present"];
  if (canRunAll && tool === "pnpm") return ["-r test"];
  return tested.map(({ folder }) => memberScript(tool, folder, "test"));
}

function runnersOf(own: Package): string[] {
  return commandsReached(own, ["test"]).flatMap((words) => [
    ...(words.includes("node") && words.includes("--test") ? ["node --test"] : []),
    ...words.filter((word) => RUNNERS.has(word)).map((word) => `npx ${word}`),
  ]);
}

async function lack(
  output: string,
  project: ProjectFiles,
  env: NodeJS.ProcessEnv,
): Promise<Lack | undefined> {
  const manager = await packageManagerOf(project);
  const missing = ["pnpm", "yarn", "bun"].find((tool) => isNotFound(tool, output));
  if (missing)
    return { cause: `${missing} is not installed.`, remedy: await installOf(missing, manager, project) };

  if (/current global version of Yarn is 1\./.test(output) || isNotFound("corepack", output)) {
    const remedy = findProgram("corepack", env) ? "corepack enable" : "npm install --global --force corepack";
    return { cause: "The project's package manager comes through Corepack.", remedy };
  }
  if (WRONG_ENGINE.test(output)) {
    return { cause: "The project needs another version of Node.js or of its package manager." };
  }
  if (NO_DOWNLOAD.test(output)) return { cause: "A package that the project needs could not be downloaded." };

  // A member that cannot be loaded may only want building, which is the repository's affair.
  const packages = [await readPackage(project), ...(await readMembers(project))];
  const own = new Set(packages.map(({ fields }) => fields.name));
  const unloaded = [
    ...output.matchAll(/Cannot find (?:module|package) '([^'\n]+)'|: ([\w-]+): (?:command )?not found/g),
  ];
  const names = unloaded.map(([, name, program]) => name ?? program);
  const declared = packages
    .flatMap(({ needs }) => needs)
    .find((name) => names.includes(name) && !own.has(name));
  if (!declared) return undefined;
  return { cause: `The project depends on ${declared}, but its setup does not install that.` };
}

async function installOf(tool: string, manager: PackageManager, { text }: ProjectFiles): Promise<string> {
  const version = tool === manager.tool ? manager.version : undefined;
  if (tool === "yarn" && manager.isBerry)
    return `npm install --global @yarnpkg/cli-dist@${version ?? "latest"}`;
  if (tool !== "pnpm" || version) return `npm install --global ${tool}${version ? `@${version}` : ""}`;

  // pnpm refuses a frozen lockfile of another generation.
  const generation = /^lockfileVersion: '?(\d+)/m.exec(await text("pnpm-lock.yaml"))?.[1] ?? "";
  return `npm install --global pnpm@${{ 5: 7, 6: 8 }[generation] ?? 10}`;
}

async function setupInputs(command: string, project: ProjectFiles): Promise<string[] | undefined> {
  const { tool, install, isLocked } = await packageManagerOf(project);
  if (tool === "bun" || !isLocked || command.replace(/^corepack /, "") !== `${tool} ${install}`)
    return undefined;
  if (project.has(".pnpmfile.cjs", ".pnpmfile.mjs", "yarn.config.cjs", ".env.yarn")) return undefined;

  const packages = [await readPackage(project), ...(await readMembers(project))];
  const runsOwnCode = ({ folder, fields, scripts }: Package): boolean =>
    [...scripts.keys()].some((name) => INSTALL_SCRIPT.test(name)) ||
    project.has(posix.join(folder, "binding.gyp")) ||
    Object.hasOwn(Object(fields.directories), "bin");
  if (packages.some(runsOwnCode)) return undefined;

  const settings = packages.flatMap(({ fields }) =>
    Object.entries(fields)
      .filter(([name]) => /dependencies|^(overrides|resolutions|pnpm)$/i.test(name))
      .map(([, value]) => JSON.stringify(value)),
  );
  const texts = [...settings, ...(await Promise.all(INSTALL_SETTINGS.map(project.text)))];
  if (texts.some((text) => READS_MORE.test(text))) return undefined;

  // An install links each program that a package names, and makes its file executable.
  const programs = packages.flatMap(({ folder, fields: { bin = [] } }) =>
    (typeof bin === "string" ? [bin] : Object.values(Object(bin))).map((path) =>
      posix.join(folder, String(path)),
    ),
  );
  if (programs.some((path) => /[^\w@./-]/.test(path))) return undefined;

  const lockfiles = ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock"];
  const manifests = ["package.json", "package.yaml", "package.json5", ...lockfiles, ...INSTALL_SETTINGS];
  return [...manifests.map((name) => `**/${name}`), ...programs, ...INSTALL_CODE, "**/node_modules/**"];
}

/** The packages whose `build` script must run before the tests, each after those that it needs. */
async function packagesToBuild(project: ProjectFiles, top: Package, members: Package[]): Promise<Package[]> {
  if (builds(top, ["test", "install", "prepare"])) return [];

  const all = [top, ...members];
  const needed = new Set(all.flatMap(({ needs }) => needs));
  const isWanted = async (each: Package): Promise<boolean> => {
    const files = filesIn(project, each.folder);
    if (!each.scripts.has("build")) return false;
    if (each !== top && needed.has(String(each.fields.name)) && hasBuiltEntry(files, each)) return true;
    return !builds(each, ["test"]) && (await testsLoadBuild(files, each));
  };
  const wanted = (await Promise.all(all.map(async (each) => ((await isWanted(each)) ? [each] : [])))).flat();

  if (wanted.length > 0 && top.scripts.has("build")) return [top];
  return withNeeds(wanted, members).filter(({ scripts }) => scripts.has("build"));
}

function builds(own: Package, scripts: string[]): boolean {
  const build = own.scripts.get("build")?.trim();
  return commandsReached(own, scripts).some(
    (words) => words.join(" ") === build || words.some((word) => BUILDER.test(word)),
  );
}

function isOutput({ has }: ProjectFiles, path: string): boolean {
  const [first = ""] = posix.normalize(path).split("/");
  return OUTPUT_FOLDER.test(first) && !has(first);
}

function hasBuiltEntry(files: ProjectFiles, { fields }: Package): boolean {
  const entries = JSON.stringify([fields.main, fields.module, fields.exports]).match(/"[^"]*"(?!:)/g) ?? [];
  return entries.some((entry) => isOutput(files, entry.slice(1, -1)));
}

async function testsLoadBuild(files: ProjectFiles, own: Package): Promise<boolean> {
  const named = commandsReached(own, ["test"]).flat();
  if (named.some((word) => word.includes("/") && isOutput(files, word))) return true;

  const isBuilt = hasBuiltEntry(files, own);
  const loadsBuild = async (test: string): Promise<boolean> =>
    [...(await files.text(test)).matchAll(IMPORT)].some(([, name = ""]) => {
      if (!name.startsWith(".")) return isBuilt && `${name}/`.startsWith(`${own.fields.name}/`);
      const path = posix.join(posix.dirname(test), name);
      return /^\.\/?$/.test(path) ? isBuilt : isOutput(files, path);
    });
  const tests = files.paths.filter((path) => TEST_FILE.test(path));
  const step = Math.ceil(tests.length / SAMPLED_TESTS);
  return (await Promise.all(tests.filter((_, index) => index % step === 0).map(loadsBuild))).includes(true);
}

function withNeeds(wanted: Package[], members: Package[]): Package[] {
  const byName = new Map(members.map((member) => [member.fields.name, member]));
  const seen = new Set<Package>();
  const visit = (each: Package | undefined): Package[] => {
    if (!each || seen.has(each)) return [];
    seen.add(each);
    return [...each.needs.flatMap((name) => visit(byName.get(name))), each];
  };
  return wanted.flatMap(visit);
}

async function javascriptCaches(
  folders: CacheFolders,
  projects: ProjectFiles[],
  env: NodeJS.ProcessEnv,
): Promise<CachePlan[]> {
  const { downloads, own, home, usersCache } = folders;
  const managers = await Promise.all(projects.map(packageManagerOf));
  const mayUsePnpm = managers.some(({ tool }) => tool === "pnpm") || findProgram("pnpm", env);
  const tools = (variable: string, usual: string, ...entries: string[]): CachePlan =>
    downloadedTools(folders, { variable, users: env[variable] || usual, entries });

  const corepack = join(env.XDG_CACHE_HOME || join(home, ".cache"), "node/corepack");
  const pnpm = join(
    env.XDG_DATA_HOME || join(home, process.platform === "darwin" ? "Library" : ".local/share"),
    "pnpm",
  );
  const variables = {
    npm_config_cache: join(downloads, "npm"),
    npm_package_config_node_gyp_devdir: join(downloads, "node-gyp"),
    BUN_INSTALL_CACHE_DIR: join(downloads, "bun"),
    DENO_DIR: join(own, "deno"),
    YARN_GLOBAL_FOLDER: join(downloads, "yarn-global"),
    // For a later Yarn, this would also replace a cache that the project commits.
    ...(!managers.some(({ isBerry }) => isBerry) && { YARN_CACHE_FOLDER: join(downloads, "yarn") }),
    // npm warns of settings that it does not know.
    ...(mayUsePnpm && pnpmSettings(downloads)),
  };
  return [
    { env: variables },
    tools("COREPACK_HOME", corepack, "lastKnownGood.json", "v1/*/*"),
    tools("PNPM_HOME", pnpm, ".tools/*/*"),
    tools("PUPPETEER_CACHE_DIR", join(home, ".cache/puppeteer"), "*/*"),
    tools("CYPRESS_CACHE_FOLDER", join(usersCache, "Cypress"), "*/Cypress", "*/Cypress.app"),
    // With 0, the browsers are in node_modules.
    ...(env.PLAYWRIGHT_BROWSERS_PATH === "0"
      ? []
      : [tools("PLAYWRIGHT_BROWSERS_PATH", join(usersCache, "ms-playwright"), "*")]),
  ];
}

function pnpmSettings(downloads: string): Record<string, string> {
  const settings = {
    store_dir: join(downloads, "pnpm-store"),
    cache_dir: join(downloads, "pnpm-cache"),
    state_dir: join(downloads, "pnpm-state"),
    // Through a hard link, an edit in node_modules would change the store.
    package_import_method: "clone-or-copy",
  };
  // The prefix changed with pnpm 11.
  return Object.fromEntries(
    Object.entries(settings).flatMap(([name, value]) => [
      [`npm_config_${name}`, value],
      [`pnpm_config_${name}`, value],
    ]),
  );
}

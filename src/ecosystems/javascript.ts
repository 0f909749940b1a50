import { posix } from "node:path";
import { findProgram } from "../base/find-program.ts";
import type { Commands, Ecosystem, Lack, ProjectFiles } from "./ecosystem.ts";
import { packagesToBuild } from "./js-build.ts";
import { javascriptCaches } from "./js-caches.ts";
import { memberScript, type PackageManager, packageManagerOf, programOf } from "./js-manager.ts";
import { commandsReached, memberFolders, type Package, readMembers, readPackage } from "./js-packages.ts";
import { isNotFound } from "./lack.ts";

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

export const javascript: Ecosystem = {
  manifests: ["package.json"],
  commands,
  memberChecks,
  lack,
  setupInputs,
  caches: javascriptCaches,
};

async function commands(project: ProjectFiles, env: NodeJS.ProcessEnv): Promise<Commands | undefined> {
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
    fields.bin !== undefined ||
    Object.hasOwn(Object(fields.directories), "bin");
  if (packages.some(runsOwnCode)) return undefined;

  const settings = packages.flatMap(({ fields }) =>
    Object.entries(fields)
      .filter(([name]) => /dependencies|^(overrides|resolutions|pnpm)$/i.test(name))
      .map(([, value]) => JSON.stringify(value)),
  );
  const texts = [...settings, ...(await Promise.all(INSTALL_SETTINGS.map(project.text)))];
  if (texts.some((text) => READS_MORE.test(text))) return undefined;

  const lockfiles = ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock"];
  const manifests = ["package.json", "package.yaml", "package.json5", ...lockfiles, ...INSTALL_SETTINGS];
  return [...manifests.map((name) => `**/${name}`), ...INSTALL_CODE, "**/node_modules/**"];
}

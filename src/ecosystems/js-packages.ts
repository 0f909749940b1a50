import { existsSync, realpathSync } from "node:fs";
import { join, posix } from "node:path";
import { globMatcher } from "../base/glob.ts";
import { findProgram } from "../base/paths.ts";
import type { ProjectFiles } from "./ecosystem.ts";
import { fieldsOf, MEMBER_LISTS, scriptsOf } from "./package-scripts.ts";
import { foldersWith } from "./project-files.ts";
import { shellWord } from "./shell-text.ts";
import { commandsIn, pathFrom } from "./shell-words.ts";

const DEPENDENCY_FIELDS = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];

const LOCKFILES = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};

/** Without a lockfile, the install writes none where that can be asked. */
const INSTALLS = {
  npm: { locked: "ci", unlocked: "install --no-save --no-audit" },
  pnpm: { locked: "install --frozen-lockfile", unlocked: "install --no-lockfile" },
  yarn: { locked: "install --frozen-lockfile", unlocked: "install --pure-lockfile" },
  berry: { locked: "install --immutable", unlocked: "install --no-immutable" },
  bun: { locked: "install --frozen-lockfile", unlocked: "install --no-save" },
};

export interface Package {
  /** From the top of the project, which is ".". */
  folder: string;
  fields: Record<string, unknown>;
  scripts: Map<string, string>;
  /** The names of all kinds of dependency. */
  needs: string[];
}

export async function readPackage({ text }: ProjectFiles, folder = "."): Promise<Package> {
  const manifest = await text(posix.join(folder, "package.json"));
  const fields = fieldsOf(manifest);
  const needs = DEPENDENCY_FIELDS.flatMap((field) => Object.keys(fields[field] ?? {}));
  return { folder, fields, scripts: scriptsOf(manifest), needs };
}

export async function memberFolders(project: ProjectFiles): Promise<string[]> {
  const lists = Object.entries(MEMBER_LISTS).map(async ([name, read]) => read(await project.text(name)));
  const globs = (await Promise.all(lists)).flat();
  if (globs.length === 0) return [];

  const matcher = (some: string[]) => {
    const matchers = some.map((glob) => globMatcher(pathFrom(".", glob.replace(/^!/, ""))));
    return (folder: string): boolean => matchers.some((matches) => matches(folder));
  };
  const isListed = matcher(globs.filter((glob) => !glob.startsWith("!")));
  const isLeftOut = matcher(["**/node_modules/**", ...globs.filter((glob) => glob.startsWith("!"))]);
  return foldersWith(project, ["package.json"]).filter((folder) => isListed(folder) && !isLeftOut(folder));
}

export async function readMembers(project: ProjectFiles): Promise<Package[]> {
  return Promise.all((await memberFolders(project)).map((folder) => readPackage(project, folder)));
}

/** The words of each command that these scripts run, themselves or through other scripts. */
export function commandsReached({ scripts }: Package, names: string[]): string[][] {
  const reached = new Set(names);
  const commands: string[][] = [];

  for (const name of reached) {
    for (const each of [`pre${name}`, name, `post${name}`]) {
      for (const words of commandsIn(scripts.get(each) ?? "")) commands.push(words);
    }
    for (const word of commands.flat()) if (scripts.has(word)) reached.add(word);
  }
  return commands;
}
type Tool = keyof typeof LOCKFILES;

export interface PackageManager {
  tool: Tool;
  /** The version that `packageManager` names. */
  version?: string;
  /** Yarn 2 or later. */
  isBerry: boolean;
  isLocked: boolean;
  /** The arguments that install. */
  install: string;
}

export async function packageManagerOf({ has, text }: ProjectFiles): Promise<PackageManager> {
  const named = String(fieldsOf(await text("package.json")).packageManager);
  const [, declared, version] = /^(npm|pnpm|yarn|bun)@(\d[\w.-]*)/.exec(named) ?? [];
  const locked = (Object.keys(LOCKFILES) as Tool[]).find((each) => has(...LOCKFILES[each]));
  const configured = has("pnpm-workspace.yaml") ? "pnpm" : has(".yarnrc.yml") ? "yarn" : "npm";
  const tool = (declared as Tool | undefined) ?? locked ?? configured;

  const isLocked = has(...LOCKFILES[tool]);
  const looksBerry = async () =>
    isLocked ? /^__metadata:/m.test(await text("yarn.lock")) : has(".yarnrc.yml");
  const isBerry = tool === "yarn" && (version ? Number.parseInt(version, 10) > 1 : await looksBerry());
  const install = INSTALLS[isBerry ? "berry" : tool][isLocked ? "locked" : "unlocked"];
  return { tool, version, isBerry, isLocked, install };
}

/** Corepack fetches the version that the project names, unless the installed tool can serve. */
export async function programOf(
  { tool, version, isBerry }: PackageManager,
  { text }: ProjectFiles,
  env: NodeJS.ProcessEnv,
): Promise<string> {
  if (!version || tool === "npm" || tool === "bun" || !findProgram("corepack", env)) return tool;

  const installed = findProgram(tool, env);
  // Yarn 1 hands over to a later one only if the project holds a copy of that.
  const isTooOld =
    installed && isBerry && isYarnClassic(installed) && !/^yarnPath:/m.test(await text(".yarnrc.yml"));
  return installed && !isTooOld ? tool : `corepack ${tool}`;
}

function isYarnClassic(program: string): boolean {
  return existsSync(join(realpathSync(program), "../../lib/cli.js"));
}

/** The arguments that run one member's script from the top of its workspace. */
export function memberScript(tool: Tool, folder: string, script: string): string {
  const path = shellWord(`./${folder}`);
  if (tool === "npm") return `run ${script} -w ${path}`;
  if (tool === "bun") return `run --cwd ${path} ${script}`;
  return `${tool === "pnpm" ? "-C" : "--cwd"} ${path} run ${script}`;
}

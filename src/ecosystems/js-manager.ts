import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "../base/find-program.ts";
import { fieldsOf } from "../desk/checks/package-scripts.ts";
import type { ProjectFiles } from "./ecosystem.ts";
import { shellWord } from "./shell-text.ts";

const LOCKFILES = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};
type Tool = keyof typeof LOCKFILES;

/** Without a lockfile, the install writes none where that can be asked. */
const INSTALLS = {
  npm: { locked: "ci", unlocked: "install --no-save --no-audit" },
  pnpm: { locked: "install --frozen-lockfile", unlocked: "install --no-lockfile" },
  yarn: { locked: "install --frozen-lockfile", unlocked: "install --pure-lockfile" },
  berry: { locked: "install --immutable", unlocked: "install --no-immutable" },
  bun: { locked: "install --frozen-lockfile", unlocked: "install --no-save" },
};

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

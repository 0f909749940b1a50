import { posix } from "node:path";
import { globMatcher } from "../../base/glob.ts";
import { foldersUpFrom } from "../../base/paths.ts";
import { scriptsOf } from "../package-scripts.ts";
import { pathFrom, splitOptions } from "../shell-words.ts";
import type { FollowShell, Trail } from "./trail.ts";
import { membersOf } from "./workspace-members.ts";

const RUNS_SEVERAL = ["npm-run-all", "run-s", "run-p", "turbo"];
export const PACKAGE_TOOLS = new Set([
  "npm",
  "pnpm",
  "yarn",
  "bun",
  "composer",
  "node",
  "lerna",
  ...RUNS_SEVERAL,
]);

const FOLDER_OPTIONS = ["--prefix", "-C", "--dir", "--cwd", "--working-dir"];
const MEMBER_OPTIONS = ["--workspace", "--filter", "-F", "--scope"];
const ALL_MEMBERS = ["--workspaces", "-ws", "--ws", "-r", "--recursive"];
const VERBS = ["run", "run-script", "workspaces", "foreach", "recursive"];
const TEST_ALIASES = ["t", "tst", "it", "cit", "install-test", "install-ci-test"];

const SETTINGS_FILES = [".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml"];
const RUN_SETTING =
  /^[ \t"']*(script-?shell|node-?options|ignore-?scripts|enable-?pre-?post-?scripts|yarn-?path|workspaces?(?=\W*=))\b.*/gim;

/** Follows a call such as `npm test` into the scripts that it runs. */
export async function followPackageTool(
  trail: Trail,
  shell: FollowShell,
  [tool = "", ...args]: string[],
  start: string,
): Promise<void> {
  if (tool === "node" && !args.some((arg) => /^--run(=|$)/.test(arg))) return;

  // pnpm's `-w` means the top of the workspace, and takes no value.
  const memberOptions = tool === "npm" ? [...MEMBER_OPTIONS, "-w"] : MEMBER_OPTIONS;
  const { operands, values, flags } = splitOptions(args, [...FOLDER_OPTIONS, ...memberOptions, "--loglevel"]);
  const folder = pathFrom(start, values(FOLDER_OPTIONS).at(-1) ?? ".");
  const selectors = values(memberOptions);
  if (tool === "yarn" && operands[0] === "workspace") selectors.push(...operands.splice(0, 2).slice(1));

  if (args.at(-2) === "-c" && (operands[0] === "exec" || args.at(-3) === "sh")) {
    // This is how a check runs a test script that would watch, so that script still defines the check.
    await compareSettings(trail, folder);
    await followScripts(trail, shell, folder, "package.json", ["test"]);
    return shell(args.at(-1) ?? "", folder);
  }
  if (operands[0] === "exec") return shell(args.slice(args.indexOf("exec") + 1).join(" "), folder);
  if (tool === "bun" && operands[0] === "test") return;

  const words = [...values(["--run"]), ...operands.filter((word) => !VERBS.includes(word))];
  const names = RUNS_SEVERAL.includes(tool)
    ? words
    : words
        .slice(0, 1)
        .map((name) => (TEST_ALIASES.includes(name) && !operands.includes("run") ? "test" : name));
  const everywhere =
    ["turbo", "lerna"].includes(tool) ||
    ["workspaces", "recursive"].includes(operands[0] ?? "") ||
    flags.some((flag) => ALL_MEMBERS.includes(flag));

  const inMembers = everywhere || selectors.length > 0;
  const folders = inMembers ? await membersOf(trail, folder, selectors) : [folder];
  if (inMembers && flags.includes("--include-workspace-root")) folders.push(folder);

  await compareSettings(trail, folder);
  const manifest = tool === "composer" ? "composer.json" : "package.json";
  for (const each of folders) await followScripts(trail, shell, each, manifest, names);
}

/** The nearest manifest upward counts, so one that the branch puts nearer is a change too. */
async function followScripts(
  trail: Trail,
  shell: FollowShell,
  start: string,
  manifest: string,
  names: string[],
): Promise<void> {
  for (const folder of foldersUpFrom(start)) {
    const path = posix.join(folder, manifest);
    const [before, after] = await trail.versions(path);
    const [was, is] = [scriptsOf(before), scriptsOf(after)];

    // npm-run-all takes globs, in which `:` divides as `/` does.
    const asPath = (name: string) => name.replaceAll(":", "/");
    const matchers = names.filter(Boolean).map((name) => globMatcher(asPath(name)));
    const isRun = (name: string) =>
      [name, name.replace(/^(pre|post)/, "")].some((each) =>
        matchers.some((matches) => matches(asPath(each))),
      );

    for (const name of [...was.keys(), ...is.keys()].filter(isRun)) {
      if (!trail.isFirstVisit(path, name)) continue;
      trail.compare(`the ${JSON.stringify(name)} script in ${path}`, was.get(name), is.get(name));
      // Composer's scripts call each other as `@name`.
      await shell((was.get(name) ?? "").replace(/^@(composer )?/gm, "composer "), folder);
    }
    if (before !== undefined) return;
  }
}

async function compareSettings(trail: Trail, start: string): Promise<void> {
  const paths = foldersUpFrom(start).flatMap((folder) =>
    SETTINGS_FILES.map((name) => posix.join(folder, name)),
  );

  for (const path of paths.filter((each) => trail.changed.has(each))) {
    const [was, is] = (await trail.versions(path)).map(settingsIn);
    for (const name of new Set([...(was?.keys() ?? []), ...(is?.keys() ?? [])])) {
      trail.compare(`the ${name} setting in ${path}`, was?.get(name), is?.get(name));
    }
  }
}

function settingsIn(text = ""): Map<string, string> {
  const lines = [...text.trim().matchAll(RUN_SETTING)];
  return new Map(lines.map(([line, name = ""]) => [name, line.replace(/\s/g, "")]));
}

import { posix } from "node:path";
import { commandsIn, pathFrom } from "../shell-words.ts";
import { followPackageTool, PACKAGE_TOOLS } from "./follow-package.ts";
import { followRecipes } from "./follow-recipes.ts";
import type { FollowShell, Trail } from "./trail.ts";

const OWN_FOLDER =
  /\$\(dirname (-- )?"?\$\{?(0|BASH_SOURCE(\[0\])?)\}?"?\)|\$\{(0|BASH_SOURCE(\[0\])?)%\/\*\}/g;
const SET_FROM_OWN_FOLDER = /\b(\w+)=[^\n;]{0,40}?\$HERE"?([\w./-]*)/g;
const VARIABLE_START = /^\$(\w+|\{[^}]*\}|\([^)]*\))(\/|$)/;
const SHELL = /^(\.|source|(ba|da|z|k)?sh)$/;

/** Words that stand before the program that really runs. */
const LEAD_IN = new Set(
  [
    "if then elif else while until do ! { time exec command env nice nohup timeout xvfb-run",
    "npx bunx corepack cross-env dotenv c8 nyc uv poetry pdm pipenv bundle run",
  ].flatMap((words) => words.split(" ")),
);

/** Follows each command of shell text that starts in `start`. `home` is the folder of the file that holds it. */
export async function followScript(trail: Trail, script: string, start: string, home = start): Promise<void> {
  const shell: FollowShell = (...call) => followScript(trail, ...call);
  const outerFolders: string[] = [];
  let folder = start;

  for (const words of commandsIn(withOwnFolderMarked(script))) {
    const [path = "", ...args] = withoutLeadIn(words);
    const program = posix.basename(path);
    const operand = args.find(
      (arg, index) => !/^[-+]/.test(arg) && !/^[-+]\w*o$/.test(args[index - 1] ?? ""),
    );

    if (program === "(" || program === "pushd") outerFolders.push(folder);
    if (program === ")" || program === "popd") folder = outerFolders.pop() ?? folder;
    else if (program === "cd" || program === "pushd")
      folder = placesOf(operand ?? "-", folder, home)[0] ?? start;
    else if (PACKAGE_TOOLS.has(program)) await followPackageTool(trail, shell, [program, ...args], folder);
    else if (/^(g?make|just)$/.test(program)) await followRecipes(trail, shell, [program, ...args], folder);
    else if (program === "concurrently")
      for (const arg of args) await shell(arg.replace(/^npm:/, "npm run "), folder);
    else if (SHELL.test(program) && args.some((arg) => /^-\w*c$/.test(arg)))
      await shell(operand ?? "", folder, home);
    else if (SHELL.test(program)) await followFile(trail, placesOf(operand ?? "-", folder, home), folder);
    else if (path.includes("/")) await followFile(trail, placesOf(path, folder, home), folder);
  }
}

/** Writes `$HERE` for each way of naming the script's own folder, and for variables set from it. */
function withOwnFolderMarked(script: string): string {
  const marked = script.replace(OWN_FOLDER, "$$HERE");
  const settings = [...marked.matchAll(SET_FROM_OWN_FOLDER)];
  const folders = new Map(settings.map(([, name, rest]) => [name, `$HERE${rest}`]));
  return marked.replace(
    /\$(?:(\w+)|\{(\w+)\})/g,
    (whole, bare, braced) => folders.get(bare ?? braced) ?? whole,
  );
}

function withoutLeadIn(words: string[]): string[] {
  const first = words.findIndex((word) => !LEAD_IN.has(word) && !/^(\w+=|-|\d+[smh]?$)/.test(word));
  return first === -1 ? [] : words.slice(first);
}

/** A path that starts with a variable may start at the top, at the current folder or beside the script. */
function placesOf(path: string, folder: string, home: string): string[] {
  if (path === "-") return [];
  if (!VARIABLE_START.test(path)) return [pathFrom(folder, path)];

  const rest = path.replace(VARIABLE_START, "");
  return (path.startsWith("$HERE") ? [home] : [".", folder, home]).map((base) => pathFrom(base, rest));
}

async function followFile(trail: Trail, places: string[], folder: string): Promise<void> {
  for (const path of places) {
    if (trail.running.has(path) || !trail.isFirstVisit(path, folder)) continue;

    const text = await trail.compareFile(path);
    const isOtherLanguage = text?.startsWith("#!") && !/^#!.*sh\b/.test(text);
    if (!text || isOtherLanguage) continue;

    trail.running.add(path);
    await followScript(trail, text, folder, posix.dirname(path));
    trail.running.delete(path);
  }
}

import { posix } from "node:path";
import { commandsIn, pathFrom } from "../shell-words.ts";
import { followPackageTool, PACKAGE_TOOLS } from "./follow-package.ts";
import { compareRecipes } from "./follow-recipes.ts";
import type { FollowShell, Trail } from "./trail.ts";

const SHELL = /^(\.|source|(ba|da|z|k)?sh)$/;

/** Words that stand before the program that really runs. */
const LEAD_IN = new Set(
  [
    "if then elif else while until do ! { time exec command env nice nohup timeout xvfb-run",
    "npx bunx corepack cross-env dotenv c8 nyc uv poetry pdm pipenv bundle run",
  ].flatMap((words) => words.split(" ")),
);

/**
 * Follows a check into the package scripts and recipes that it names. A file that it runs counts only where the
 * check itself names it. Any further one is part of the harness, which the experiments put to the test.
 */
export async function followCommand(
  trail: Trail,
  text: string,
  start: string,
  isCheck = true,
): Promise<void> {
  const inScript: FollowShell = (script, folder) => followCommand(trail, script, folder, false);
  const outerFolders: string[] = [];
  let folder = start;

  for (const words of commandsIn(text)) {
    const [path = "", ...args] = withoutLeadIn(words);
    const program = posix.basename(path);
    const operand =
      args.find((arg, index) => !/^[-+]/.test(arg) && !/^[-+]\w*o$/.test(args[index - 1] ?? "")) ?? "";

    if (program === "(") outerFolders.push(folder);
    else if (program === ")") folder = outerFolders.pop() ?? folder;
    else if (program === "cd") folder = pathFrom(folder, operand);
    else if (PACKAGE_TOOLS.has(program)) await followPackageTool(trail, inScript, [program, ...args], folder);
    else if (/^(g?make|just)$/.test(program)) await compareRecipes(trail, [program, ...args], folder);
    else if (SHELL.test(program) && args.some((arg) => /^-\w*c$/.test(arg)))
      await followCommand(trail, operand, folder, isCheck);
    else if (isCheck && SHELL.test(program)) await trail.compareFile(pathFrom(folder, operand));
    else if (isCheck && path.includes("/")) await trail.compareFile(pathFrom(folder, path));
  }
}

function withoutLeadIn(words: string[]): string[] {
  const first = words.findIndex((word) => !LEAD_IN.has(word) && !/^(\w+=|-|\d+[smh]?$)/.test(word));
  return first === -1 ? [] : words.slice(first);
}

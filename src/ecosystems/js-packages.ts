import { posix } from "node:path";
import { globMatcher } from "../base/glob.ts";
import { fieldsOf, scriptsOf } from "../desk/checks/package-scripts.ts";
import { commandsIn, pathFrom } from "../desk/checks/shell-words.ts";
import { MEMBER_LISTS } from "../desk/checks/workspace-members.ts";
import type { ProjectFiles } from "./ecosystem.ts";
import { foldersWith } from "./project-files.ts";

const DEPENDENCY_FIELDS = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];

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

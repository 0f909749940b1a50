import { posix } from "node:path";
import { groupBy } from "../../base/collections.ts";
import { foldersUpFrom } from "../../base/paths.ts";
import { pathFrom, splitOptions } from "../shell-words.ts";
import type { Trail } from "./trail.ts";

const FOLDER_OPTIONS = ["-C", "--directory"];
const FILE_OPTIONS = ["-f", "--file", "--makefile", "--justfile"];
const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
const JUSTFILES = ["justfile", "Justfile", ".justfile"];

const INCLUDE = /^(?:-?include|sinclude|import\??)[ \t]+(.+)/gm;
const ASSIGNMENT = /^(?:export +)?([\w.-]+)[ \t]*[:?+]*=[ \t]*(.*)/gm;
const VARIABLE = /\$[({]([\w.-]+)[)}]|\{\{ *([\w-]+) *\}\}/g;
const RULE = /^@?([^\s#:][^:\n]*)::?(?![:=])(.*)((?:\n(?:[ \t#].*|(?:if|else|endif).*|$))*)/gm;

/** Compares the recipes that a call of make or just runs. The rest of their file is harness. */
export async function compareRecipes(trail: Trail, [tool, ...args]: string[], start: string): Promise<void> {
  const { operands, values } = splitOptions(args, [...FOLDER_OPTIONS, ...FILE_OPTIONS]);
  const folder = values(FOLDER_OPTIONS).reduce(pathFrom, start);
  const usual =
    tool === "just"
      ? foldersUpFrom(folder).flatMap((each) => JUSTFILES.map((name) => posix.join(each, name)))
      : MAKEFILES.map((name) => posix.join(folder, name));
  const named = values(FILE_OPTIONS).map((name) => pathFrom(folder, name));

  const goals = operands.filter((word) => !/=|^\d+$/.test(word));

  for (const path of named.length > 0 ? named : usual) {
    const [was, is] = await trail.versions(path);
    if (was === undefined || is === undefined) {
      trail.compare(path, was, is);
    } else {
      const home = tool === "just" ? posix.dirname(path) : folder;
      const recipe = async (side: Side): Promise<string> =>
        recipeLines(expanded(await withIncludes(trail, side, path, home, new Set())), goals).join("\n");
      trail.compare(
        `the ${JSON.stringify(goals.join(" ") || "default")} recipe in ${path}`,
        await recipe(0),
        await recipe(1),
      );
    }
    if (was !== undefined && named.length === 0) return;
  }
}

/** The base or the branch. */
type Side = 0 | 1;

async function withIncludes(
  trail: Trail,
  side: Side,
  path: string,
  folder: string,
  seen: Set<string>,
): Promise<string> {
  if (seen.has(path)) return "";
  seen.add(path);

  let text = ((await trail.versions(path))[side] ?? "").replaceAll("\r", "").replaceAll("\\\n", " ");
  const names = [...expanded(text).matchAll(INCLUDE)].flatMap(
    ([, list = ""]) => list.match(/[^\s"']+/g) ?? [],
  );
  for (const name of names)
    text += `\n${await withIncludes(trail, side, pathFrom(folder, name), folder, seen)}`;
  return text;
}

/** Fills in plain variables, one level deep. */
function expanded(text: string): string {
  const values = new Map([["MAKE", "make"]]);
  for (const [, name = "", value = ""] of text.matchAll(ASSIGNMENT)) {
    values.set(name, value.replace(/^(["'])(.*)\1$/, "$2"));
  }
  return text.replace(VARIABLE, (_, make, just) => values.get(make ?? just) ?? "$UNKNOWN");
}

/** The commands of the goals and of all that they need. With no goal, the first rule's. */
function recipeLines(text: string, goals: string[]): string[] {
  const rules = [...text.matchAll(RULE)]
    .map(([, targets = "", needs = "", body = ""]) => ({
      targets: targets.trim().split(/\s+/),
      needs: needs.replace(/;.*/, "").match(/[^\s()|]+/g) ?? [],
      lines: [needs.replace(/^[^;]*;?/, ""), ...body.split("\n")],
    }))
    .filter(({ targets }) => !targets[0]?.startsWith(".") && !targets.some((word) => /^[?+]?=$/.test(word)));

  const byTarget = groupBy(
    rules.flatMap((rule) => [...new Set(rule.targets)].map((target) => ({ target, rule }))),
    ({ target }) => target,
  );

  const reached = new Set(goals.length > 0 ? goals : rules[0]?.targets);
  const lines: string[] = [];
  for (const goal of reached) {
    for (const { rule } of byTarget.get(goal) ?? []) {
      for (const need of rule.needs) reached.add(need);
      for (const line of rule.lines) lines.push(line.trim());
    }
  }
  return lines.filter((line) => line !== "" && !line.startsWith("#"));
}

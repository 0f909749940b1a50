import { join } from "node:path";
import { digest } from "../base/names.ts";
import { isWithin, realPath } from "../base/paths.ts";
import { askGit, git } from "../git/git.ts";
import { tryRead } from "../store/files.ts";
import { writeUnsynced } from "../store/write.ts";
import type { ProjectFiles } from "./ecosystem.ts";
import {
  askedBySettings,
  askedByTests,
  COMMENT,
  PYTEST_OPTIONS,
  PYTEST_SETTINGS,
  SIGNATURE_LINE,
  TESTS,
} from "./pytest-requests.ts";

/** The dotted names of modules. */
interface Modules {
  /** What was there before the change. */
  earlier: string[];
  added: string[];
}

/** What the code imports. */
export interface Imports extends Modules {
  /** What the settings have Django or pytest import. */
  named: Modules;
  /** What the tests ask of pytest, which a plugin may supply merely by being installed: `fixture:mocker`. */
  asked: Modules;
}

const NONE: Modules = { earlier: [], added: [] };
export const NO_IMPORTS: Imports = { ...NONE, named: NONE, asked: NONE };

const STATEMENT =
  /(?:^|[:;])[ \t]*(?:from[ \t]+(\w[\w.]*)[ \t]+import\b[ \t(]*|import[ \t]+)([\w., \t]*)|(?:import_module|__import__|importorskip)\(\s*["'](\w[\w.]*)/gm;

/** A name after `from … import` may be a module too, as in a namespace package. */
function importsIn(source: string): string[] {
  const names = [...source.matchAll(STATEMENT)].flatMap(([, from, list = "", literal]) => {
    const listed = list.split(",").flatMap((each) => /\w[\w.]*/.exec(each) ?? []);
    return literal ?? (from ? [from, ...listed.map((name) => `${from}.${name}`)] : listed);
  });
  return [...new Set(names)];
}

const SETTINGS = ["*settings*.py", "*conftest.py", ...PYTEST_SETTINGS];
const MODULE_LIST = /(?:APPS|pytest_plugins)\b.*?(?:=|\.\w+(?=\())[^\n[("']*(\[[^\]]*|\([^)]*|.*)/g;
const QUOTED = /(?<=["'])\w[\w.]*(?=["'])/g;
/** As in `MIDDLEWARE`. */
const CLASS_PATH = /(?<=["'])(\w+\.)+[A-Z]\w*(?=["'])/g;
const PLUGIN_OPTION = /(?<=[\s"'=]-p[\s"',]{0,20})\w[\w.]*(?![\w.:])/g;

/** Not every word: `[tool.black]` or a colour loads nothing, and the check may well run the user's Black. */
function modulesNamedIn(settings: string): string[] {
  const text = settings.replace(COMMENT, "");
  const listed = [...text.matchAll(MODULE_LIST)].flatMap(([, list = ""]) => list.match(QUOTED) ?? []);
  const plugins = text.match(PYTEST_OPTIONS)?.join("\n").match(PLUGIN_OPTION) ?? [];
  return [...new Set([...listed, ...(text.match(CLASS_PATH) ?? []), ...plugins])];
}

/** The branches that are checked out under `folder`, given the lines of `git worktree list --porcelain`. */
export function branchesUnder(folder: string, checkout: string, listed: string[]): string[] {
  return listed.flatMap((line, index) => {
    const branch = /^branch refs\/heads\/(.*)/.exec(line)?.[1];
    const path = branch && realPath(listed[index - 2]?.replace(/^worktree /, "") ?? checkout);
    return path && path !== realPath(checkout) && isWithin(realPath(folder), path) ? branch : [];
  });
}

/** The change is the commits that only the branches of jobs have. `home` keeps the answer. */
export async function importsOfChange(
  worktree: string,
  jobsBranches: string[],
  home: string,
): Promise<Imports> {
  const ours = ["deskmoot/*", ...jobsBranches];
  const local = [...ours.map((name) => `--exclude=${name}`), "--branches"];
  const remote = [...ours.map((name) => `--exclude=*/${name}`), "--remotes"];
  const commits = await git(worktree, ["rev-list", "--boundary", "HEAD", "--not", ...local, ...remote, "--"]);
  const bases = commits.match(/(?<=^-)\w+/gm) ?? [];
  // There is no change, or nothing to tell it from.
  if (bases.length === 0) return NO_IMPORTS;

  const note = join(home, `modules-${digest(commits, 16)}.json`);
  const known = tryRead(note);
  // A power loss may leave it cut short.
  if (known?.endsWith("}}")) return JSON.parse(known) as Imports;

  const compare = async (
    read: (lines: string) => string[],
    pattern: string,
    files: string[],
  ): Promise<Modules> => {
    const earlier = read(await linesWith(pattern, worktree, bases, files));
    const had = new Set(earlier);
    const now = read(await linesWith(pattern, worktree, ["HEAD"], files));
    return { earlier, added: now.filter((name) => !had.has(name)) };
  };
  const touches = async (files: string[]): Promise<boolean> =>
    (await git(worktree, ["diff-tree", "-r", "--name-only", bases[0] ?? "", "HEAD", "--", ...files])) !== "";

  const [imported, named] = await Promise.all([
    compare(importsIn, "import", ["*.py"]),
    compare(modulesNamedIn, "^", SETTINGS),
  ]);
  const requests = (await touches([...TESTS, ...PYTEST_SETTINGS]))
    ? [
        await compare(askedByTests, SIGNATURE_LINE, TESTS),
        await compare(askedBySettings, "^", PYTEST_SETTINGS),
      ]
    : [];
  const asked = {
    earlier: requests.flatMap(({ earlier }) => earlier),
    added: requests.flatMap(({ added }) => added),
  };
  const imports = { ...imported, named, asked };
  writeUnsynced(note, JSON.stringify(imports));
  return imports;
}

async function linesWith(
  pattern: string,
  worktree: string,
  commits: string[],
  files: string[],
): Promise<string> {
  const plain = ["-h", "-I", "--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules"];
  const args = ["grep", ...plain, "-E", "-e", pattern, ...commits, "--", ...files];
  // Under a UTF-8 locale the search takes three times as long.
  return (await askGit(worktree, args, { env: { ...process.env, LC_ALL: "C" } })) ?? "";
}

/** Files that list packages in forms that `readManifests` does not read whole. */
const LISTS =
  /^(setup\.(py|cfg)|tox\.ini|Pipfile|(environment|conda)[\w.-]*\.ya?ml)$|requirements.*\.(txt|in)$/;
const PROSE = /(^|\s)#.*|^\s*(\w*description|keywords)\s*=.*/gm;

/** Every word in the project's lists of packages that could name one, with the extras that it asks for. */
export async function listedPackages({ paths, text }: ProjectFiles): Promise<string[]> {
  const lists = await Promise.all(paths.filter((path) => LISTS.test(path)).map(text));
  const words = lists.flatMap(
    (list) => list.replace(PROSE, "").match(/[a-z\d][\w.-]*(\[[\w., -]*\])?/gi) ?? [],
  );
  const withExtras = (await text("pyproject.toml")).match(/(?<=["'])[a-z\d][\w.-]*\[[\w., -]*\]/gi) ?? [];
  return [...new Set([...words, ...withExtras])];
}

import { posix } from "node:path";
import { isMapping } from "../../base/collections.ts";
import { globMatcher } from "../../base/glob.ts";
import type { ProjectFiles } from "../ecosystem.ts";
import { foldersAbove } from "../project-files.ts";
import { casesOfTestFile } from "./cases.ts";
import { JSON_FORMAT } from "./manifest-formats.ts";
import {
  hasToolingName,
  isCode,
  isHarnessPath,
  isInProductFolder,
  isInToolingFolder,
  isTestPath,
  mayBeInToolingFolder,
} from "./paths.ts";

// Follows names from the checks: through package scripts and Make rules, to the files that they name, and on from those.
// The product is named too, so a file counts only if it looks like tooling, or is run for its exit status alone.

export interface Reach {
  files: Set<string>;
  runsScript(name: string): boolean;
}

interface Text {
  text: string;
  /** Where its relative paths start. */
  folder: string;
  /** Commands, as against a program or settings. */
  isShell: boolean;
}

/** A package script, or a rule or variable of a Makefile. */
interface Definition extends Text {
  name: string;
}

const WORD = /[\w@.*/-]+/g;
const ENDINGS = [
  "",
  ".js",
  ".cjs",
  ".mjs",
  ".ts",
  ".mts",
  ".py",
  ".rb",
  "/index.js",
  "/index.ts",
  "/__init__.py",
  "/__main__.py",
];
const MAKEFILE = /(^|\/)((GNUm|[mM])akefile|\.?[jJ]ustfile|Taskfile\.ya?ml|[^/]+\.mk)$/;
const MAKEFILES: Record<string, string[]> = {
  make: ["GNUmakefile", "makefile", "Makefile"],
  just: ["justfile", "Justfile", ".justfile"],
  task: ["Taskfile.yml", "Taskfile.yaml"],
};
/** These run without being named: `test` under any runner of workspaces, the others during an install. */
const ALWAYS_RUN = ["test", "install", "prepare"];

const RUNS =
  /^[\s@(-]*(?:(?:\w+=\S*|exec|env|npx|(?:uv|poetry|pdm) run)\s+)*(?:(?:(?:ba|z|da)?sh|node|tsx|ts-node|bun|python[\d.]*|ruby|perl|php|go run)\s+(?:(?!-[cm] |--check )-\S+\s+)*|(?=\.\/))["']?([\w@./-]+)["']?(.*)/;
/** Arguments that make a program's run a trial of that program. */
const TRIAL_INPUT = /^\s+(?!.*(?:test|check))(?![-$]|"\$|2>&1)\S/;
const PRODUCT_ENTRY = /(^|\/)(index|main|app|server|cli)\.\w+$/;
const USES_OUTPUT = /\||\$\(|`|<|>(?!&)/;
const PRELOADS =
  /(?:\s-[rp]|\b(?:require|import|loader|config|env-file)(?<=--[\w-]+))[ =]["']?[\w@./-]+|\b(?:setupFiles\w*|globalSetup|pytest_plugins|preload|testRunner|testEnvironment)["']?\s*[:=]\s*(?:\[[^\]]*\]|\S+)/g;

/** `changed` are paths that another commit has. The checks may name one of them before it exists. */
export async function reachOfChecks(
  files: ProjectFiles,
  { checks, folder, changed }: { checks: string[]; folder: string; changed: string[] },
): Promise<Reach> {
  const paths = new Set([...files.paths, ...changed]);
  const around = new Set([folder, ...foldersAbove(folder), ...changed.flatMap(foldersAbove)]);
  const projects = [...around].filter((each) => each === "" || each === folder || hasManifest(files, each));

  const reached = new Set<string>();
  const words = new Set(ALWAYS_RUN);
  const definitions = new Set<Definition>();
  const pending: Text[] = checks.map((text) => ({ text, folder, isShell: true }));
  const entryPoints = new Set<string>();
  const entered = new Set<string>();

  const runsScript = (name: string): boolean =>
    [name, name.replace(/^(pre|post)/, "")].some((each) => words.has(each.split(":")[0] ?? ""));

  async function enter(project: string): Promise<void> {
    if (entered.has(project)) return;
    entered.add(project);

    const manifest = JSON_FORMAT.parse(await files.text(posix.join(project, "package.json"))) ?? {};
    for (const [name, text] of Object.entries(isMapping(manifest.scripts) ? manifest.scripts : {}))
      definitions.add({ name, text: String(text), folder: project, isShell: true });
    for (const word of wordsIn(JSON.stringify([manifest.main, manifest.bin, manifest.exports])))
      entryPoints.add(posix.join(project, word));
    pending.push({ text: JSON.stringify([manifest.jest, manifest.mocha]), folder: project, isShell: false });
  }

  async function follow(path: string): Promise<void> {
    if (reached.has(path)) return;
    reached.add(path);

    const text = await files.text(path);
    const place = folderOf(path);
    if (!MAKEFILE.test(path)) {
      pending.push({ text, folder: place, isShell: /\.(ba|z)?sh$/.test(path) || /^#!.*sh\b/.test(text) });
      return;
    }
    const rules = makeDefinitions(text, place);
    for (const rule of rules) definitions.add(rule);
    for (const [line] of text.matchAll(/^-?include .*/gm))
      pending.push({ text: line, folder: place, isShell: true });
  }

  async function isHarness(path: string, how: { isRun: boolean; isPreloaded: boolean }): Promise<boolean> {
    if (MAKEFILE.test(path)) return true;
    if (entryPoints.has(path)) return false;

    const isStarted = how.isRun || how.isPreloaded;
    const isTooling = isInToolingFolder(path, projects);
    if (isTestPath(path)) return isStarted && (await isRunner(files, path, isTooling));
    if (isTooling) return true;
    if (isInProductFolder(path)) return isStarted && mayBeToolingInProduct(path);
    return (isStarted && !PRODUCT_ENTRY.test(path)) || hasToolingName(path);
  }

  for (const project of projects) await enter(project);
  // A compiler's settings name every file of the project.
  const configs = files.paths.filter((path) => isHarnessPath(path) && !/tsconfig[^/]*$/.test(path));
  for (const path of configs) if (around.has(folderOf(path))) await follow(path);

  for (let next = pending.shift(); next; next = pending.shift()) {
    const { text, isShell } = next;
    const named = wordsIn(text).filter((word) => isShell || !word.includes("*"));
    const starts = [next.folder, folder, ""];
    // A command may change to a folder that it names, and a program may join a path from its parts.
    const inner = named
      .map((word) => within(next.folder, word))
      .filter((path) => files.has(path) && !paths.has(path));
    const find = (word: string): string[] => filesNamed(word, [...starts, ...inner], paths);

    const commands = isShell ? text : (text.match(/\b(?:npm|pnpm|yarn|make)\b.*/g) ?? []).join("\n");
    for (const word of wordsIn(commands)) {
      words.add(word);
      const tool = word.toLowerCase();
      if (Object.hasOwn(MAKEFILES, tool) && (isShell || tool === "make"))
        for (const path of MAKEFILES[tool]?.flatMap(find) ?? []) await follow(path);
    }
    if (/\bmake(\s+-\S+)*\s*($|[;&|])/m.test(commands)) words.add(DEFAULT_GOAL);
    if (isShell) for (const each of inner) await enter(each);

    const run = new Set(isShell ? programsRun(text).flatMap(find) : []);
    const preloaded = new Set(
      wordsIn(text.match(PRELOADS)?.join(" ") ?? "")
        .flatMap(find)
        .filter((path) => isCode(path) || /(config|env)[^/]*$/.test(path)),
    );
    for (const path of new Set(named.flatMap(find))) {
      const isPreloaded = preloaded.has(path) || (isShell && /\.(ini|opts)$/.test(path));
      if (await isHarness(path, { isRun: run.has(path), isPreloaded })) await follow(path);
    }

    for (const definition of definitions) {
      if (!runsScript(definition.name)) continue;
      definitions.delete(definition);
      pending.push(definition);
    }
  }
  return { files: reached, runsScript };
}

/** Whether anything that the checks name could make this path harness. It takes no reading to know. */
export function mayBeReached(path: string): boolean {
  if (MAKEFILE.test(path) || mayBeInToolingFolder(path)) return true;
  if (isInProductFolder(path)) return mayBeToolingInProduct(path);
  return hasToolingName(path) || !/\.(md|rst|txt|html|css|svg|png|jpe?g)$/.test(path);
}

function mayBeToolingInProduct(path: string): boolean {
  return hasToolingName(path) || /setup[^/]*$/i.test(path);
}

/** For a file among the tests. One that declares none may still be a plain script of assertions. */
async function isRunner(files: ProjectFiles, path: string, isTooling: boolean): Promise<boolean> {
  const cases = casesOfTestFile(path, await files.text(path));
  if (cases.some(({ name }) => name !== "")) return false;
  return cases.length === 0 || isTooling || /^(run|all)/.test(posix.basename(path));
}

/** The programs whose exit status is all that the commands take from them. One whose output is used is under test. */
function programsRun(commands: string): string[] {
  return commands.split(/&&|\|\||[;\n]/).flatMap((command) => {
    const [, program, rest = ""] = RUNS.exec(command) ?? [];
    return program === undefined || USES_OUTPUT.test(command) || TRIAL_INPUT.test(rest) ? [] : program;
  });
}

const DEFAULT_GOAL = ".DEFAULT_GOAL";

function makeDefinitions(makefile: string, folder: string): Definition[] {
  const parts = makefile
    .replace(/\\\r?\n/g, " ")
    .matchAll(/^(?:export )?(\w[\w./ -]*?) *(:(?!=)|[:?+]?=)(.*(?:\r?\n[ \t].*)*)/gm);
  const definitions: Definition[] = [];
  for (const [, names = "", sign, text = ""] of parts) {
    const isFirstRule = sign === ":" && !definitions.some(({ name }) => name === DEFAULT_GOAL);
    for (const name of [...wordsIn(names), ...(isFirstRule ? [DEFAULT_GOAL] : [])])
      definitions.push({ name, text, folder, isShell: true });
  }
  return definitions;
}

/** The files that a word may stand for: as a path, as a glob, or as a module of JavaScript or Python. */
function filesNamed(word: string, folders: string[], paths: Set<string>): string[] {
  if (word.includes("*")) {
    if (!/^[\w./-]*\w\/[^/]*\*/.test(word) || /\*.*\.\./.test(word)) return [];
    return [...new Set(folders)].flatMap((folder) => {
      const glob = within(folder, word);
      const [start = ""] = glob.split("*");
      const matches = globMatcher(glob, { dot: true });
      return [...paths].filter((path) => path.startsWith(start) && matches(path));
    });
  }

  // What follows a variable, as in `$ROOT/scripts/check.sh`, is a path of its own.
  const forms = [
    word,
    word.replace(/^[A-Z_]+\//, ""),
    word.replace(/\.[cm]?js$/, ""),
    word.replace(/^\.+/, "").replaceAll(".", "/"),
  ];
  const stems = new Set(folders.flatMap((folder) => forms.map((form) => within(folder, form))));
  return [...stems]
    .flatMap((stem) => ENDINGS.map((ending) => stem + ending))
    .filter((path) => paths.has(path));
}

function hasManifest(files: ProjectFiles, folder: string): boolean {
  return files.has(
    ...["package.json", "pyproject.toml", "Cargo.toml", "go.mod"].map((name) => within(folder, name)),
  );
}

function wordsIn(text: string): string[] {
  return [...new Set(text.match(WORD))]
    .filter((word) => word.length <= 200)
    .map((word) => word.replace(/^@/, ""));
}

function within(folder: string, path: string): string {
  return posix.join("/", folder, path).replace(/^\/|\/$/g, "");
}

function folderOf(path: string): string {
  return within(path, "..");
}

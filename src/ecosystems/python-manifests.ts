import { globMatcher } from "../base/glob.ts";
import type { ProjectFiles } from "./ecosystem.ts";
import { tomlTable } from "./toml-workspaces.ts";

type Table = Record<string, unknown>;

/** An extra or a dependency group. */
interface Selection {
  kind: "extra" | "group";
  name: string;
  requirements: string[];
}

/** What a Python project's manifests say. */
export interface Manifests {
  name?: string;
  manager?: "uv" | "poetry" | "pdm" | "pipenv";
  isWorkspace: boolean;
  /** Whether `pip install -e .` is meant to work. */
  isPackage: boolean;
  dependencies: string[];
  /** The extras, groups and requirements files that the tests need. */
  selections: Selection[];
  requirementFiles: string[];
  /** The name of every package that is asked for anywhere. */
  declared: Set<string>;
}

const LOCKFILES = { uv: "uv.lock", poetry: "poetry.lock", pdm: "pdm.lock", pipenv: "Pipfile.lock" } as const;

const REQUIREMENTS = /^(tests?\/)?([\w.]+[-_])?requirements([-_./][\w.-]+)?\.txt$/i;
const FOR_RUNNING = /^requirements([-_./](base|common|main))?\.txt$/i;
const FOR_TESTS = /(^|[-_./])(tests?|testing)($|[-_./])/i;
const FOR_DEVELOPMENT = /(^|[-_./])(dev|develop|development|local)($|[-_./])/i;

export async function readManifests(project: ProjectFiles): Promise<Manifests> {
  const { has, text, paths } = project;
  const top = await readToml(project, "pyproject.toml");
  const members = await Promise.all(memberManifests(paths, top).map((path) => readToml(project, path)));
  const offered = [top, ...members].map(selectionsIn);
  offered.push(setupExtras(await text("setup.cfg"), await text("setup.py")));

  const files = await Promise.all(
    paths
      .filter((path) => REQUIREMENTS.test(path))
      .map(async (name) => ({ name, requirements: (await text(name)).split(/\r?\n/) })),
  );
  const dependencies = textsOf(at(top, "project", "dependencies"));
  const name = at(top, "project", "name") ?? at(top, "tool", "poetry", "name");

  const everything = [
    ...dependencies,
    ...Object.keys(tableOf(at(top, "tool", "poetry", "dependencies"))),
    ...[...offered.flat(), ...files].flatMap(({ requirements }) => requirements),
  ];
  return {
    name: typeof name === "string" ? packageName(name) : undefined,
    manager: managerOf(project, top),
    isWorkspace: at(top, "tool", "uv", "workspace") !== undefined,
    isPackage:
      at(top, "tool", "poetry", "package-mode") !== false &&
      (has("setup.py") || (name !== undefined && has("src")) || "build-system" in top),
    dependencies,
    selections: offered.flatMap(neededByTests),
    requirementFiles: [
      ...new Set([...files.filter((file) => FOR_RUNNING.test(file.name)), ...neededByTests(files)]),
    ].map((file) => file.name),
    declared: new Set(everything.map(packageName).filter(Boolean)),
  };
}

/** The name in a requirement, spelled as package indexes compare it. Empty for an option or a comment. */
export function packageName(requirement: string): string {
  const [name = ""] = /^[a-z\d][\w.-]*/i.exec(requirement.trim()) ?? [];
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}

/** Not all of them: the others may conflict, or bring gigabytes. */
function neededByTests<Each extends { name: string; requirements: string[] }>(all: Each[]): Each[] {
  const hasRunner = ({ requirements }: Each): boolean =>
    requirements.some((requirement) => /^pytest(-|$)/.test(packageName(requirement)));

  const named = all.filter(({ name }) => FOR_TESTS.test(name));
  const plain = named.filter(({ name }) => /^(requirements|test(s|ing)?|txt|[-_./])+$/i.test(name));
  if (plain.some(hasRunner)) return plain;

  const development = all.filter(({ name }) => FOR_DEVELOPMENT.test(name));
  const holder = [...named, ...development, ...all].find(hasRunner);
  if (holder) return [...plain, holder];
  return plain.length > 0 ? plain : development.slice(0, 1);
}

function managerOf({ has }: ProjectFiles, top: Table): Manifests["manager"] {
  const managers = Object.keys(LOCKFILES) as (keyof typeof LOCKFILES)[];
  const locked = managers.find((manager) => has(LOCKFILES[manager]));
  if (locked) return locked;
  if (at(top, "tool", "poetry")) return "poetry";

  const configuresUv = at(top, "tool", "uv") !== undefined || has("uv.toml");
  return at(top, "tool", "uv", "workspace") || (configuresUv && "project" in top) ? "uv" : undefined;
}

function memberManifests(paths: string[], top: Table): string[] {
  const globs = (key: string): string[] =>
    textsOf(at(top, "tool", "uv", "workspace", key)).map(
      (glob) => `${glob.replace(/^\.\/|\/$/g, "")}/pyproject.toml`,
    );
  if (globs("members").length === 0) return [];

  const listedUnder = (key: string): string[] =>
    globs(key).flatMap((glob) => paths.filter(globMatcher(glob)));
  const [members, excluded] = [new Set(listedUnder("members")), new Set(listedUnder("exclude"))];
  return paths.filter((path) => members.has(path) && !excluded.has(path));
}

function selectionsIn(manifest: Table): Selection[] {
  const groups = tableOf(manifest["dependency-groups"]);
  const poetry = tableOf(at(manifest, "tool", "poetry"));
  const from = (kind: Selection["kind"], table: unknown, read: (value: unknown) => string[]): Selection[] =>
    Object.entries(tableOf(table)).map(([name, value]) => ({ kind, name, requirements: read(value) }));

  const expand = (group: unknown, seen: unknown[] = []): string[] =>
    Array.isArray(group) && !seen.includes(group)
      ? group.flatMap((entry) =>
          typeof entry === "string"
            ? [entry]
            : expand(groups[String(at(entry, "include-group"))], [...seen, group]),
        )
      : [];
  const olderDevelopment = [
    ...textsOf(at(manifest, "tool", "uv", "dev-dependencies")),
    ...Object.keys(tableOf(poetry["dev-dependencies"])),
  ];

  return [
    ...from("group", groups, expand),
    ...from("group", poetry.group, (group) => Object.keys(tableOf(at(group, "dependencies")))),
    ...from("group", olderDevelopment.length > 0 && { dev: olderDevelopment }, textsOf),
    ...from("extra", at(manifest, "project", "optional-dependencies"), textsOf),
    ...from("extra", poetry.extras, textsOf),
  ];
}

/** Only the names count here, since pip reads the extras themselves. */
function setupExtras(config: string, script: string): Selection[] {
  const section = /^\[options\.extras_require\]([\s\S]*?)(?=^\[|(?![\s\S]))/m.exec(config)?.[1] ?? "";
  const literal = /extras_require\s*=\s*\{([^}]*)/i.exec(script)?.[1] ?? "";
  return [
    ...section.matchAll(/^([\w-]+)[ \t]*=(.*(?:\r?\n[ \t].*)*)/gm),
    ...literal.matchAll(/["']([\w-]+)["']\s*:\s*(\[[^\]]*)?/g),
  ].map(([, name = "", list = ""]) => ({
    kind: "extra",
    name,
    requirements: list.match(/[a-z][\w.-]*/gi) ?? [],
  }));
}

/** Empty for a file that is not TOML: the tool that installs from it says what is wrong. */
async function readToml({ text }: ProjectFiles, path: string): Promise<Table> {
  return (await tomlTable(await text(path))) ?? {};
}

function at(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((inner, key) => tableOf(inner)[key], value);
}

function tableOf(value: unknown): Table {
  return typeof value === "object" && value !== null ? (value as Table) : {};
}

function textsOf(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((each) => typeof each === "string") : [];
}

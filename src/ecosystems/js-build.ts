import { posix } from "node:path";
import type { ProjectFiles } from "./ecosystem.ts";
import { commandsReached, type Package } from "./js-packages.ts";
import { filesIn } from "./project-files.ts";

const OUTPUT_FOLDER = /^(dist|build|lib|out|cjs|esm)$/;
const BUILDER = /^(build|compile)(:|$)|^(turbo|nx|tsup|tsdown|rollup|unbuild|webpack)$/;
const TEST_FILE = /(^|\/)(tests?|spec|__tests__)(\/.*)?\.[cm]?[jt]sx?$|[.-](test|spec)\.[cm]?[jt]sx?$/;
const IMPORT = /\b(?:from|import|require)[ \t(]{0,3}["']([^"'\n]+)["']/g;

/** Each is read with a process of its own, and a suite that loads a build mostly does so throughout. */
const SAMPLED_TESTS = 12;

/** The packages whose `build` script must run before the tests, each after those that it needs. */
export async function packagesToBuild(
  project: ProjectFiles,
  top: Package,
  members: Package[],
): Promise<Package[]> {
  if (builds(top, ["test", "install", "prepare"])) return [];

  const all = [top, ...members];
  const needed = new Set(all.flatMap(({ needs }) => needs));
  const isWanted = async (each: Package): Promise<boolean> => {
    const files = filesIn(project, each.folder);
    if (!each.scripts.has("build")) return false;
    if (each !== top && needed.has(String(each.fields.name)) && hasBuiltEntry(files, each)) return true;
    return !builds(each, ["test"]) && (await testsLoadBuild(files, each));
  };
  const wanted = (await Promise.all(all.map(async (each) => ((await isWanted(each)) ? [each] : [])))).flat();

  if (wanted.length > 0 && top.scripts.has("build")) return [top];
  return withNeeds(wanted, members).filter(({ scripts }) => scripts.has("build"));
}

function builds(own: Package, scripts: string[]): boolean {
  const build = own.scripts.get("build")?.trim();
  return commandsReached(own, scripts).some(
    (words) => words.join(" ") === build || words.some((word) => BUILDER.test(word)),
  );
}

function isOutput({ has }: ProjectFiles, path: string): boolean {
  const [first = ""] = posix.normalize(path).split("/");
  return OUTPUT_FOLDER.test(first) && !has(first);
}

function hasBuiltEntry(files: ProjectFiles, { fields }: Package): boolean {
  const entries = JSON.stringify([fields.main, fields.module, fields.exports]).match(/"[^"]*"(?!:)/g) ?? [];
  return entries.some((entry) => isOutput(files, entry.slice(1, -1)));
}

async function testsLoadBuild(files: ProjectFiles, own: Package): Promise<boolean> {
  const named = commandsReached(own, ["test"]).flat();
  if (named.some((word) => word.includes("/") && isOutput(files, word))) return true;

  const isBuilt = hasBuiltEntry(files, own);
  const loadsBuild = async (test: string): Promise<boolean> =>
    [...(await files.text(test)).matchAll(IMPORT)].some(([, name = ""]) => {
      if (!name.startsWith(".")) return isBuilt && `${name}/`.startsWith(`${own.fields.name}/`);
      const path = posix.join(posix.dirname(test), name);
      return /^\.\/?$/.test(path) ? isBuilt : isOutput(files, path);
    });
  const tests = files.paths.filter((path) => TEST_FILE.test(path));
  const step = Math.ceil(tests.length / SAMPLED_TESTS);
  return (await Promise.all(tests.filter((_, index) => index % step === 0).map(loadsBuild))).includes(true);
}

function withNeeds(wanted: Package[], members: Package[]): Package[] {
  const byName = new Map(members.map((member) => [member.fields.name, member]));
  const seen = new Set<Package>();
  const visit = (each: Package | undefined): Package[] => {
    if (!each || seen.has(each)) return [];
    seen.add(each);
    return [...each.needs.flatMap((name) => visit(byName.get(name))), each];
  };
  return wanted.flatMap(visit);
}

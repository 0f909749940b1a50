import { existsSync, lstatSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { prefixesOf } from "../../base/paths.ts";
import { unlessSystemError } from "../../base/refusal.ts";
import { isManifest } from "../../ecosystems/manifests.ts";
import { isToolOutput } from "../../git/stage.ts";
import { namesIn, tryRead, tryStat } from "../../store/files.ts";

// What is in doubt counts as written by hand: a needless notice costs less than a lost file.

const CACHE_MARKERS = ["CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt", "conda-meta"];
const FIXTURE_MODULES = /(^|\/)_*(fixtures?|testdata)_*\/(.*\/)?node_modules$/;
const OUTPUT_FOLDER =
  /^(dist|htmlcov|_build|_site|\.(cache|nuxt|output|svelte-kit|astro|angular|vite|yarn|bundle|eggs|dart_tool|terraform|idea|aider.*))$/;
/** These are also names for source, so they count only at the top of a project. */
const TOP_OUTPUT_FOLDER =
  /^(build|out|target|obj|coverage|vendor|deps|Pods|logs?|te?mp|test-results|playwright-report)$/;
/** People and agents put files of their own in these too. */
const SHARED_FOLDER = /^(dist|build|out|tmp|vendor)$/;
const NEVER_EMITTED = /\.(sh|md)$|^Dockerfile/;
const OUTPUT_FILE =
  /\.(py[co]|o|a|so|dylib|dll|exe|class|[jw]ar|whl|tgz|map|tsbuildinfo|log|pid|tmp|swp|orig|bak|lcov|prof|out|lock)$|\.min\.\w+$|~$|^(\.coverage\..*|\.aider.*|\.pnp\..*|coverage\.(xml|json)|junit\.xml|lcov\.info|.*-lock\.(json|yaml))$/;
/** A test's input may be named like any output. */
const FIXTURE = /(^|\/)_*(fixtures?|testdata)_*\/.*\.(log|out|lock|bak|orig|tmp|map)$/;
const BUILD_SETTINGS =
  /^(package\.json|[tj]sconfig.*\.json|(GNU)?[Mm]akefile|justfile|.*\.config\.\w+|(build|gen\w*)\.\w+)$/;
const EMITS = /out|build|dest|mkdir|prepare|compile|write|\bcp | -[do] |> /i;
const GENERATED =
  /^\W*(@generated|(code |auto-?|automatically )generated\b)|^\W.*DO NOT EDIT|[#@] sourceMappingURL=/im;
const PROGRAM = /^(.ELF|\uFFFD{4}[\p{Cc}])/u;
const COMPILED_FROM = [".ts", ".tsx", ".mts", ".cts", ".jsx", ".coffee", ".scss", ".sass", ".less", ".pyx"];
const MOST_READ_BYTES = 32 * 1024 * 1024;

/** Whether a tool keeps this file or folder for itself, as it does dependencies and caches. */
export function isCache(worktree: string, path: string): boolean {
  if (basename(path) === ".git") return true;
  if (isToolOutput(basename(path))) return !FIXTURE_MODULES.test(path);
  return CACHE_MARKERS.some((marker) => existsSync(join(worktree, path, marker)));
}

/** The files and links at or below these paths, less those that `skips` names. No link is followed. */
export function filesUnder(worktree: string, paths: string[], skips: (path: string) => boolean): string[] {
  const walk = (path: string): string[] => {
    const stats = tryStat(join(worktree, path), lstatSync);
    if (!stats || skips(path)) return [];
    if (!stats.isDirectory()) return stats.isFile() || stats.isSymbolicLink() ? [path] : [];
    const names = unlessSystemError(() => namesIn(join(worktree, path))) ?? [];
    return names.flatMap((name) => walk(`${path}/${name}`));
  };
  return paths.map((path) => path.replace(/\/$/, "")).flatMap(walk);
}

export interface Authored {
  /** Neither a build nor a test run seems to have made these. */
  byHand: string[];
  /** Only the name of their folder says that a build made these. */
  doubtful: string[];
}

/** Those of these untracked files that may be new work. */
export function sortByAuthor(worktree: string, files: string[], isNew: (file: string) => boolean): Authored {
  const at = (...parts: string[]): string => join(worktree, ...parts);
  const isNamedAsOutput = remembered((folder) => buildNames(at(dirname(folder)), basename(folder)));
  const isTop = remembered((folder) => folder === "." || namesIn(at(folder)).some(isManifest));
  const hasSource = (folder: string, file: string): boolean => {
    const twin = at(dirname(folder), "src", file.slice(folder.length));
    if (twin === at(file)) return false;
    return (
      hasCompiledTwin(twin) ||
      (existsSync(twin) && (isNamedAsOutput(folder) || textOf(twin) === textOf(at(file))))
    );
  };
  // Where a build gives each source a file of its name, a file with no source is not the build's.
  const mirrorsSources = remembered((folder) =>
    files.some((file) => file.startsWith(`${folder}/`) && hasSource(folder, file)),
  );

  const isEmittedInto = (folder: string, file: string): boolean => {
    const name = basename(folder);
    if (OUTPUT_FOLDER.test(name)) return true;
    if (TOP_OUTPUT_FOLDER.test(name) && isTop(dirname(folder)) && !NEVER_EMITTED.test(basename(file)))
      return true;
    return hasSource(folder, file) || (isNamedAsOutput(folder) && !mirrorsSources(folder));
  };
  const authorOf = (file: string): keyof Authored | "tool" => {
    if ((OUTPUT_FILE.test(basename(file)) && !FIXTURE.test(file)) || hasCompiledTwin(at(file))) return "tool";
    const emitting = prefixesOf(file)
      .slice(0, -1)
      .filter((folder) => isEmittedInto(folder, file));
    if (emitting.some((folder) => !SHARED_FOLDER.test(basename(folder)) || hasSource(folder, file)))
      return "tool";

    const text = textOf(at(file)) ?? "";
    if (PROGRAM.test(text) || GENERATED.test(`${text.slice(0, 500)}\n${text.slice(-500)}`)) return "tool";
    return emitting.length > 0 ? "doubtful" : "byHand";
  };

  const authored: Authored = { byHand: [], doubtful: [] };
  for (const file of files.filter(isNew)) {
    const author = authorOf(file);
    if (author !== "tool") authored[author].push(file);
  }
  return authored;
}

/** Whether the build settings in `project` speak of its folder `name` as a place to write to. */
function buildNames(project: string, name: string): boolean {
  if (name === "src") return false;
  const mention = new RegExp(`(^|[\\s"'=]|\\./)${name.replace(/\W/g, "\\$&")}(?!["']\\s*:)([/\\s"']|$)`);
  return namesIn(project)
    .filter((file) => BUILD_SETTINGS.test(file))
    .flatMap((file) => textOf(join(project, file))?.split(/\n|",\s*(?="[^"]*"\s*:)/) ?? [])
    .some((line) => mention.test(line) && EMITS.test(line));
}

function hasCompiledTwin(file: string): boolean {
  const stem = file.replace(/\.(d\.[cm]?ts|[cm]?js|css|c)$/, "");
  return stem !== file && COMPILED_FROM.some((ending) => existsSync(stem + ending));
}

function textOf(file: string): string | undefined {
  const stats = tryStat(file, lstatSync);
  return stats?.isFile() && stats.size <= MOST_READ_BYTES ? tryRead(file) : undefined;
}

function remembered(ask: (key: string) => boolean): (key: string) => boolean {
  const answers = new Map<string, boolean>();
  return (key) => {
    if (!answers.has(key)) answers.set(key, ask(key));
    return answers.get(key) === true;
  };
}

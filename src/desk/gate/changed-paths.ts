import { globMatcher, LONGEST_GLOB } from "../../base/glob.ts";
import { prefixesOf } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { cut } from "../../base/wording.ts";

/** Parts two lists of globs, so that a `!glob` of one takes nothing out of the other. */
const NEXT_LIST = "# and also";

/** Globs that cover whatever either list covers. */
export function eitherList(first: string[], second: string[]): string[] {
  const hasExceptions = second.some((glob) => glob.trim().startsWith("!"));
  return [...first, ...(hasExceptions && first.length > 0 ? [NEXT_LIST] : []), ...second];
}

/** The paths that the globs cover, read as lines of a .gitignore: a later `!glob` takes paths out again. */
export function protectedAmong(paths: string[], globs: string[]): string[] {
  const next = globs.indexOf(NEXT_LIST);
  if (next >= 0) {
    const lists = [globs.slice(0, next), globs.slice(next + 1)];
    const covered = new Set(lists.flatMap((list) => protectedAmong(paths, list)));
    return paths.filter((path) => covered.has(path));
  }

  const rules = globs
    .map((glob) => glob.trim())
    .filter((glob) => glob !== "" && glob !== "!")
    .map((glob) => ({ protects: !glob.startsWith("!"), covers: matcherFor(glob.replace(/^!/, "")) }));

  return paths.filter((path) => rules.findLast((rule) => rule.covers(path))?.protects);
}

/** `file` is where they are written, if that is known. */
export function requireShortGlobs(globs: string[], file?: string): void {
  const long = globs.find((glob) => glob.trim().replace(/^!/, "").length > LONGEST_GLOB);
  if (long === undefined) return;
  const message = `A glob holds at most ${LONGEST_GLOB} characters: ${cut(long, 61)}`;
  throw new Refusal("too-long", file ? `${file}: ${message}` : message, { hint: "Split it into several." });
}

function matcherFor(glob: string): (path: string) => boolean {
  requireShortGlobs([glob]);

  const name = glob.replace(/^\.?\/+|^\.$/, "").replace(/\/+$/, "");
  if (name === "") return () => true;

  // `test/` also covers a file named `test`: a submodule, or a link put in the folder's place, shows as one.
  const anchored = glob.replace(/\/+$/, "").includes("/");
  const pattern = anchored ? name : `**/${name}`;
  const matches = globMatcher(pattern, { dot: true, posix: true, nonegate: true, flags: "s" });

  // Paths share their folders, so each is matched once.
  const known = new Map<string, boolean>();
  const covers = (prefix: string): boolean => {
    // A path such as `app/(shop)/[id]` also stands for itself.
    const answer = known.get(prefix) ?? (prefix === name || matches(prefix));
    known.set(prefix, answer);
    return answer;
  };
  return (path) => prefixesOf(path).some(covers);
}

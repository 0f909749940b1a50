import { globMatcher } from "../../base/glob.ts";
import { prefixesOf } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { cut } from "../../base/wording.ts";

const LONGEST_GLOB = 500;

/** The paths that the globs cover, read as lines of a .gitignore: a later `!glob` takes paths out again. */
export function protectedAmong(paths: string[], globs: string[]): string[] {
  const rules = globs
    .map((glob) => glob.trim())
    .filter((glob) => glob !== "" && glob !== "!")
    .map((glob) => ({ protects: !glob.startsWith("!"), covers: matcherFor(glob.replace(/^!/, "")) }));

  return paths.filter((path) => rules.findLast((rule) => rule.covers(path))?.protects);
}

function matcherFor(glob: string): (path: string) => boolean {
  if (glob.length > LONGEST_GLOB) {
    throw new Refusal("too-long", `A glob holds at most ${LONGEST_GLOB} characters: ${cut(glob, 61)}`, {
      hint: "Split it into several.",
    });
  }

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

import { posix } from "node:path";
import { globMatcher } from "../../base/glob.ts";
import { foldersUpFrom } from "../../base/paths.ts";
import { fieldsOf, MEMBER_LISTS } from "../package-scripts.ts";
import { pathFrom } from "../shell-words.ts";
import type { Trail } from "./trail.ts";

/** The folders of a workspace's packages that hold a changed file. No `selectors` means all of them. */
export async function membersOf(trail: Trail, top: string, selectors: string[]): Promise<string[]> {
  const globs = await memberGlobs(trail, top);
  const matchers = globs.map((glob) => globMatcher(pathFrom(top, glob)));
  const folders = new Set([...trail.changed].flatMap((path) => foldersUpFrom(posix.dirname(path))));
  const members: string[] = [];

  for (const folder of [...folders].filter((each) => matchers.some((matches) => matches(each)))) {
    const [manifest] = await trail.versions(posix.join(folder, "package.json"));
    // A package that the branch adds brings tests of its own, and takes none away.
    if (manifest === undefined) continue;

    const name = String(fieldsOf(manifest).name);
    const selects = (selector: string) =>
      /[*![{]|\.\.\./.test(selector) ||
      [name, posix.basename(name)].includes(selector) ||
      foldersUpFrom(folder).includes(pathFrom(top, selector));
    if (selectors.length === 0 || selectors.some(selects)) members.push(folder);
  }
  return members;
}

/** The base's list of packages. The branch changes the check if it takes any out. */
async function memberGlobs(trail: Trail, top: string): Promise<string[]> {
  const globs: string[] = [];

  for (const [name, read] of Object.entries(MEMBER_LISTS)) {
    const path = posix.join(top, name);
    const [was = [], is = []] = (await trail.versions(path)).map(read);
    const narrowed =
      was.some((glob) => !glob.startsWith("!") && !is.includes(glob)) ||
      is.some((glob) => glob.startsWith("!") && !was.includes(glob));

    if (narrowed) trail.changes.add(`packages were taken out of the workspace in ${path}`);
    globs.push(...was.filter((glob) => !glob.startsWith("!")));
  }
  return globs;
}

import type { ProjectFiles } from "./ecosystem.ts";
import { filesIn, foldersAbove, foldersWith } from "./project-files.ts";
import { evidentCommands, MANIFESTS } from "./table.ts";

/** Folders whose manifests are not those of the repository's own project. */
const ASIDE =
  /(^|\/)(\.[^/]*|node_modules|vendor|third[_-]party|(__)?fixtures(__)?|testdata|tests?|examples?|samples?|templates?|docs?)(\/|$)/i;
const MOST_FOUND = 40;

/** The nearest folder, from `start` upward, that has a manifest and tests. Failing that, the nearest with a manifest. */
export async function testedProjectAround(
  repository: ProjectFiles,
  start: string,
  env: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  const folders = projectsAround(repository, start);
  // A folder of tests may list its own requirements, but it tests the project around it.
  const isSuite = (folder: string): number => Number(/(^|\/)tests?$/.test(folder));
  for (const folder of folders.toSorted((a, b) => isSuite(a) - isSuite(b))) {
    if (await isTested(repository, folder, env)) return folder;
  }
  return folders[0];
}

/** The folders from `start` upward that have a manifest, nearest first. */
export function projectsAround(repository: ProjectFiles, start: string): string[] {
  return [start, ...foldersAbove(start)].filter((folder) => filesIn(repository, folder).has(...MANIFESTS));
}

/** The outermost projects with tests that lie below `start`. */
export async function projectsBelow(
  repository: ProjectFiles,
  start: string,
  env: NodeJS.ProcessEnv,
): Promise<string[]> {
  const candidates = foldersWith(filesIn(repository, start), MANIFESTS)
    .filter((folder) => !ASIDE.test(folder))
    .map((folder) => (start ? `${start}/${folder}` : folder))
    .sort((a, b) => a.split("/").length - b.split("/").length);

  const found: string[] = [];
  for (const folder of candidates) {
    if (found.length === MOST_FOUND) break;
    const isInner = found.some((outer) => folder.startsWith(`${outer}/`));
    if (!isInner && (await isTested(repository, folder, env))) found.push(folder);
  }
  return found;
}

/** A manifest that cannot be read counts, or another project's tests would pass for its own. */
export async function isTested(
  repository: ProjectFiles,
  folder: string,
  env: NodeJS.ProcessEnv,
): Promise<boolean> {
  const { check, flaw } = await evidentCommands(repository, env, folder);
  return check.length > 0 || flaw !== undefined;
}

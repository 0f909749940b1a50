import { posix } from "node:path";
import { LARGE_BLOB_BYTES } from "../../git/large-objects.ts";
import { readObjects, textsInBlobs } from "../../git/range.ts";
import type { TreeChange, TreeEntry } from "../../git/trees.ts";
import { isFile, treeChangesBetween } from "../../git/trees.ts";
import type { ProjectFiles } from "../ecosystem.ts";
import { projectFilesAt } from "../project-files.ts";
import { hooksIn, mayHoldHooks, SIGNS_OF_INLINE_TESTS } from "./cases.ts";
import { hasTestSettings, withSettingsOf } from "./manifest-settings.ts";
import { isCode, isHarnessPath, isTestPath, shadowsRunner } from "./paths.ts";
import type { Reach } from "./reach.ts";
import { mayBeReached, reachOfChecks } from "./reach.ts";

export interface SuiteSetting {
  /** The commit that the work started from. It decides what is harness, so no change can pass its code off as that. */
  base: string;
  /** The commands of the checks. */
  checks: string[];
  /** Where they run, from the top of the repository. */
  folder?: string;
}

interface Side extends TreeEntry {
  /** Empty unless it is code or a manifest, and for a huge source file without a test in it. */
  text: string;
}

/** A path at which two commits differ. A test file that takes over the run is both a test and harness. */
export interface Difference {
  path: string;
  code?: Side;
  suite?: Side;
  isTest: boolean;
  isHarness: boolean;
  /** For a manifest whose settings differ: the dependencies of `code` with the settings of `suite`. */
  composed?: string;
}

/** Whether the path could be a test or harness, before anything is read. */
export function mayBelongToSuite(path: string): boolean {
  return isTestPath(path) || isHarnessPath(path) || hasTestSettings(path) || mayBeReached(path);
}

/** Every path at which `code` and `suite` differ, and the part that it plays. */
export async function readDifferences(
  repo: string,
  { code, suite, base, checks, folder = "" }: SuiteSetting & { code: string; suite: string },
): Promise<Difference[]> {
  const changes = await treeChangesBetween(repo, code, suite);
  const texts = await readTexts(repo, changes);
  const sideOf = (entry?: TreeEntry): Side | undefined =>
    entry && { ...entry, text: texts.get(entry.id) ?? "" };
  const sides = changes.map(({ path, before, after }) => ({
    path,
    code: sideOf(before),
    suite: sideOf(after),
  }));

  const changed = changes.map(({ path }) => path).filter(mayBelongToSuite);
  if (changed.length === 0) {
    return sides.map((each) => ({ ...each, isTest: false, isHarness: shadowsRunner(each.path, folder) }));
  }

  const baseFiles = await projectFilesAt(repo, base);
  const reach = await reachOfChecks(baseFiles, { checks, folder, changed });
  const ownReach =
    suite === base
      ? reach
      : await reachOfChecks(await projectFilesAt(repo, suite), { checks, folder, changed });
  const hasManifest = changed.some(hasTestSettings);
  const codeFiles = hasManifest && code !== base ? await projectFilesAt(repo, code) : baseFiles;

  return Promise.all(
    sides.map(async (each): Promise<Difference> => {
      const { path } = each;
      const isNew = !baseFiles.has(path);
      const isWholly =
        isHarnessPath(path) ||
        (isNew && (shadowsRunner(path, folder) || splitsGoModule(path, baseFiles))) ||
        (!hasTestSettings(path) && (isNew ? ownReach : reach).files.has(path));
      if (isWholly) return { ...each, isTest: false, isHarness: true };

      const isTest = isTestPath(path);
      // A manifest among fixtures is a fixture. One at the top of a folder of tests configures them.
      if (hasTestSettings(path) && (!isTest || /(^|\/)tests?\/[^/]+$/.test(path))) {
        const runsScript = (name: string): boolean => reach.runsScript(name) || ownReach.runsScript(name);
        return {
          ...each,
          isTest: false,
          ...(await manifestRole(each, { baseFiles, codeFiles, runsScript })),
        };
      }
      const isHarness = hooksIn(path, each.code?.text ?? "") !== hooksIn(path, each.suite?.text ?? "");
      return { ...each, isTest, isHarness };
    }),
  );
}

async function manifestRole(
  { path, code, suite }: Pick<Difference, "path" | "code" | "suite">,
  {
    baseFiles,
    codeFiles,
    runsScript,
  }: { baseFiles: ProjectFiles; codeFiles: ProjectFiles } & Pick<Reach, "runsScript">,
): Promise<Pick<Difference, "isHarness" | "composed">> {
  const folder = posix.dirname(path);
  // A new package cannot be built without its own scripts, and has no old tests for them to hide.
  const isNewPackage = !baseFiles.has(folder);
  if (isNewPackage && (!code || path.endsWith("pom.xml"))) return { isHarness: false };

  const composed = await withSettingsOf(
    path,
    { code: code?.text, suite: suite?.text },
    {
      runsScript: (name) => !isNewPackage && runsScript(name),
      hasFolder: (member) => codeFiles.has(posix.join(folder, member).replace(/\/$/, "")),
    },
  );
  return composed === code?.text ? { isHarness: false } : { isHarness: true, composed };
}

/** `go test ./...` passes over a folder that has become a module of its own. */
function splitsGoModule(path: string, { paths }: ProjectFiles): boolean {
  if (!path.endsWith("/go.mod")) return false;
  const folder = path.slice(0, -"go.mod".length);
  return paths.some((each) => each.startsWith(folder) && each.endsWith("_test.go"));
}

/** Both sides of all changed code and manifests, by their ids. */
async function readTexts(repo: string, changes: TreeChange[]): Promise<Map<string, string>> {
  const idsOf = (wanted: (path: string) => boolean): string[] =>
    changes
      .filter(({ path }) => wanted(path))
      .flatMap(({ before, after }) => [before, after])
      .flatMap((entry) => (entry && isFile(entry) ? entry.id : []));
  const needed = new Set(idsOf((path) => isTestPath(path) || hasTestSettings(path) || mayHoldHooks(path)));
  const texts = new Map<string, string>();

  /** Gives those that it passed over as huge, which are mostly data. */
  async function read(ids: string[]): Promise<Set<string>> {
    const huge = new Set<string>();
    let pieces: Buffer[] = [];
    for await (const { id, size, bytes, isLast } of ids.length > 0 ? readObjects(repo, ids) : []) {
      if (size > LARGE_BLOB_BYTES && !needed.has(id)) huge.add(id);
      else pieces.push(bytes);
      if (!isLast) continue;

      // The decoder drops a byte order mark.
      texts.set(id, new TextDecoder().decode(Buffer.concat(pieces)).replaceAll("\r\n", "\n"));
      pieces = [];
    }
    return huge;
  }

  for (const id of await read(idsOf((path) => isCode(path) || hasTestSettings(path)))) {
    if ((await textsInBlobs(repo, [id], SIGNS_OF_INLINE_TESTS)).length === 0) continue;
    needed.add(id);
    await read([id]);
  }
  return texts;
}

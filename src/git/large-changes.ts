import QuickLRU from "quick-lru";
import { git, streamGit } from "./git.ts";
import { diffInWindows, type LargeDiff } from "./large-diff.ts";
import { LARGE_BLOB_BYTES } from "./large-objects.ts";

// The changed files that are too large for Git to compare. `changes.ts` has Git leave them out, and adds these.

export interface Version {
  mode: string;
  id: string;
}

export interface FileVersions {
  path: string;
  before?: Version;
  after?: Version;
}

export interface LargeChange extends FileVersions, LargeDiff {
  /** Its earlier path, if it only moved. */
  from?: string;
}

const UNCHANGED: LargeDiff = { binary: false, added: 0, removed: 0, hunks: "" };

/** A run asks about one change several times, and each answer takes a reading of both versions. */
const compared = new QuickLRU<string, Promise<LargeDiff>>({ maxSize: 8 });

/** Those of these files that are large on either side. With `renames`, one that only moved is a single change. */
export async function largeAmong(
  repo: string,
  files: FileVersions[],
  renames = false,
): Promise<LargeChange[]> {
  const large = await largeIds(
    repo,
    files.flatMap(({ before, after }) => [before?.id ?? [], after?.id ?? []].flat()),
  );
  const isLarge = (version?: Version): boolean => version !== undefined && large.has(version.id);
  const left = new Set(files.filter(({ before, after }) => isLarge(before) || isLarge(after)));

  const changes: LargeChange[] = [];
  for (const file of renames ? left : []) {
    const source = file.before
      ? undefined
      : [...left].find((each) => !each.after && each.before?.id === file.after?.id);
    if (!source) continue;
    changes.push({ ...file, ...UNCHANGED, before: source.before, from: source.path });
    left.delete(file);
    left.delete(source);
  }
  for (const file of left) changes.push({ ...file, ...(await compare(repo, file)) });
  return changes;
}

async function largeIds(repo: string, ids: string[]): Promise<Set<string>> {
  if (ids.length === 0) return new Set();

  const input = `${ids.join("\n")}\n`;
  const sizes = (await git(repo, ["cat-file", "--batch-check=%(objectsize)"], { input })).split("\n");
  return new Set(ids.filter((_, index) => Number(sizes[index]) > LARGE_BLOB_BYTES));
}

async function compare(repo: string, { before, after }: FileVersions): Promise<LargeDiff> {
  if (before?.id === after?.id) return UNCHANGED;

  // A submodule's id is of no object here.
  const read = (version?: Version): AsyncIterable<string> | undefined =>
    version && version.mode !== "160000"
      ? streamGit(repo, ["cat-file", "blob", version.id], { encoding: "latin1" })
      : undefined;
  const key = `${before?.id} ${after?.id}`;
  const diff = compared.get(key) ?? diffInWindows(read(before), read(after));
  compared.set(key, diff);
  return diff.catch((error: unknown) => {
    compared.delete(key);
    throw error;
  });
}

/** Its section of a patch, as Git would write it. Undefined if the changed lines are too many to show. */
export function patchOf(change: LargeChange): string | undefined {
  const { path, from = path, before, after, binary, hunks } = change;
  const oldName = before ? quotedPath(`a/${from}`) : "/dev/null";
  const newName = after ? quotedPath(`b/${path}`) : "/dev/null";

  if (binary) return `${headingOf(change)}Binary files ${oldName} and ${newName} differ\n`;
  if (hunks === undefined) return undefined;
  return headingOf(change) + (hunks && `--- ${oldName}\n+++ ${newName}\n${hunks}`);
}

export function headingOf({ path, from = path, before, after }: LargeChange): string {
  const lines = [
    `diff --git ${quotedPath(`a/${from}`)} ${quotedPath(`b/${path}`)}`,
    !before && `new file mode ${after?.mode}`,
    !after && `deleted file mode ${before?.mode}`,
    before && after && before.mode !== after.mode && `old mode ${before.mode}\nnew mode ${after.mode}`,
    from !== path && `similarity index 100%\nrename from ${quotedPath(from)}\nrename to ${quotedPath(path)}`,
  ];
  return `${lines.filter(Boolean).join("\n")}\n`;
}

function quotedPath(path: string): string {
  const quoted = JSON.stringify(path);
  return quoted === `"${path}"` ? path : quoted;
}

import { prefixesOf } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { mergeBase } from "../../git/repository.ts";
import {
  editTree,
  PLAIN_MODE,
  stageChanges,
  type TreeChange,
  type TreeEntry,
  treeChangesBetween,
  unpackBlobs,
  writeBlob,
} from "../../git/trees.ts";
import { foldCase } from "../../store/letter-case.ts";
import { isSyncedChange, type LockedDesk, makeCommit } from "./commit.ts";
import type { Conflict } from "./conflict.ts";
import { isSameVersion, isYaml, mergeVersions } from "./merge.ts";

/** The way from the Desk's commit to one that holds the remote's too. */
export interface MergePlan {
  from: string;
  to: string;
  conflicts: Conflict[];
  /** What the remote holds and may not travel. */
  skipped: string[];
}

/** A change of theirs to a file that we changed too. */
interface Contest extends TreeChange {
  ours: TreeEntry | undefined;
}

/** Merges without touching the Desk or its branch. Undefined when `ours` already holds `theirs`. */
export async function combine(
  locked: LockedDesk,
  ours: string,
  theirs: string,
): Promise<MergePlan | undefined> {
  const { desk, scratch } = locked;
  // Two Desks that began apart have no base: every file is new on its side.
  const base = await mergeBase(desk.root, ours, theirs);
  if (base === theirs) return undefined;

  const offered = await treeChangesBetween(desk.root, base, theirs);
  const skipped = offered.filter((change) => change.after && !isSyncedChange(change)).map(({ path }) => path);
  if (base === ours && skipped.length === 0) return { from: ours, to: theirs, conflicts: [], skipped };

  const ownChanges = await treeChangesBetween(desk.root, base, ours);
  const own = new Map(ownChanges.map(({ path, after }) => [path, after]));
  const accepted = offered.filter(isSyncedChange);
  const contests = accepted
    .filter(({ path, after }) => own.has(path) && own.get(path)?.id !== after?.id)
    .map((change) => ({ ...change, ours: own.get(change.path) }));
  const { settled, conflicts } = await settle(locked, contests);

  const changes = [...accepted.filter(({ path }) => !own.has(path)), ...settled];
  requireRoom([...new Map([...own, ...changes.map(({ path, after }) => [path, after] as const)])]);
  requireOneSpelling(ownChanges, accepted);
  const tree = await editTree(desk.root, { commit: ours, scratch }, (index) =>
    stageChanges(desk.root, changes, index),
  );
  const to = await makeCommit(desk, tree, [ours, theirs], "Merge the changes of other machines");
  return { from: ours, to, conflicts, skipped };
}

async function settle(
  { desk, scratch }: LockedDesk,
  contests: Contest[],
): Promise<{ settled: TreeChange[]; conflicts: Conflict[] }> {
  const entries = contests.flatMap(({ before, ours, after }) => [before, ours, after]);
  const read = await unpackBlobs(desk.root, entries, scratch);
  const settled: TreeChange[] = [];
  const conflicts: Conflict[] = [];

  for (const { path, before, ours, after } of contests) {
    const [base, mine, other] = [before, ours, after].map(read);
    const { bytes, conflict } = mergeVersions(path, base, mine, other);
    if (conflict) conflicts.push(conflict);
    if (isSameVersion(bytes, mine)) continue;

    const mode = ours?.mode ?? after?.mode ?? PLAIN_MODE;
    const blended = isSameVersion(bytes, other) ? undefined : bytes;
    const entry = blended ? { mode, id: await writeBlob(desk.root, blended.toString()) } : bytes && after;
    settled.push({ path, before: ours, after: entry });
  }
  return { settled, conflicts };
}

/** On macOS, two names that differ only in letter case would be one file, and one would overwrite the other. */
function requireOneSpelling(ours: TreeChange[], theirs: TreeChange[]): void {
  const [here, there] = [newNames(ours), newNames(theirs)];
  const spellings = new Map([...there].map((name) => [foldCase(name), name]));

  for (const name of here) {
    const rival = spellings.get(foldCase(name));
    if (rival === undefined || there.has(name) || here.has(rival)) continue;
    throw new Refusal("name-taken", `${name} differs only in letter case from another machine's ${rival}.`, {
      hint: "Rename the one that is here, correct what refers to it, and sync again.",
    });
  }
}

/** The files that were added, each after its folders. */
function newNames(changes: TreeChange[]): Set<string> {
  return new Set(changes.flatMap(({ path, before }) => (before ? [] : prefixesOf(path))));
}

/** Git would let a file and a folder of one name replace each other without a word. */
function requireRoom(entries: [path: string, entry: TreeEntry | undefined][]): void {
  const files = new Set(entries.flatMap(([path, entry]) => (entry ? path : [])));
  for (const file of files) {
    const folder = prefixesOf(file).find((each) => each !== file && files.has(each));
    if (folder === undefined) continue;
    throw new Refusal("in-the-way", `${folder} is a file on one machine and a folder on another.`, {
      hint: "Rename the one that is here, and sync again.",
    });
  }
}

/**
 * Sets each record that is about to be pushed with conflict markers back to the remote's version.
 * No merge looks at a record that only this machine changed. Undefined when there is none.
 */
export async function withoutMarkers(
  { desk, scratch }: LockedDesk,
  ours: string,
  theirs: string | undefined,
): Promise<MergePlan | undefined> {
  if (ours === theirs) return undefined;
  const outgoing = (await treeChangesBetween(desk.root, theirs, ours)).filter(({ path }) => isYaml(path));
  const entries = outgoing.flatMap(({ before, after }) => [before, after]);
  const read = await unpackBlobs(desk.root, entries, scratch);

  const undone: TreeChange[] = [];
  const conflicts: Conflict[] = [];
  for (const { path, before, after } of outgoing) {
    const [pushed, mine] = [before, after].map(read);
    const { bytes, conflict } = mergeVersions(path, pushed, mine, pushed);
    if (!conflict) continue;
    conflicts.push(conflict);
    undone.push({ path, before: after, after: bytes && before });
  }
  if (undone.length === 0) return undefined;

  const tree = await editTree(desk.root, { commit: ours, scratch }, (index) =>
    stageChanges(desk.root, undone, index),
  );
  const to = await makeCommit(desk, tree, [ours], "Set back records that held conflict markers");
  return { from: ours, to, conflicts, skipped: [] };
}

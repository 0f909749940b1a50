import {
  closeSync,
  cpSync,
  linkSync,
  lstatSync,
  mkdirSync,
  openSync,
  readSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { collectGarbageAfter } from "../../base/garbage.ts";
import { randomHex } from "../../base/names.ts";
import { prefixesOf } from "../../base/paths.ts";
import { unlessSystemError } from "../../base/refusal.ts";
import { findSecrets, maskFor } from "../../base/secrets/mask.ts";
import type { Secret } from "../../base/secrets/values.ts";
import { firstFew } from "../../base/wording.ts";
import { diffText } from "../../git/changes.ts";
import { keepSubmoduleWork } from "../../git/kept-work.ts";
import { untrackedPaths } from "../../git/status.ts";
import { tryStat } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";
import { knownSecrets } from "../known-secrets.ts";
import type { LeftOut } from "../records/result.ts";
import { type Authored, filesUnder, isCache, sortByAuthor } from "./build-output.ts";
import {
  changedAmongMade,
  copySourceMemo,
  hooksMemo,
  isAmong,
  leftOutMemo,
  loosePaths,
  madeIn,
  trackedEdits,
} from "./prepared.ts";

const MOST_NAMED = 200;
const MOST_COPIED = 2000;
const MOST_DIFF_BYTES = 256 * 1024;
const MOST_BYTES = 50 * 1024 * 1024;
const PIECE_BYTES = 512 * 1024;
const LONGEST_SECRET = 128 * 1024;

export interface Saved {
  left_out?: LeftOut;
  /** A line for the files, and one for each commit of a submodule. */
  notice: string;
  /** It names something that nobody has been told of. */
  isNews: boolean;
}

/** What a writer said at the end of its turn, and the commit that its change begins at. */
interface Account {
  closingWords?: string;
  since: string;
}

/**
 * Copies what was written in a worktree, and no commit will hold, to a folder of the Desk that nothing clears.
 * What was committed or stashed in its submodules is kept too.
 */
export async function saveLeftOut(
  desk: Store,
  worktree: string,
  account?: Account,
): Promise<Saved | undefined> {
  const { byHand, doubtful } = await findLeftOut(worktree);
  const named = await mentionedAmong(doubtful, worktree, account);
  const saved = await save(desk, worktree, {
    byHand: [...byHand, ...named],
    doubtful: doubtful.filter((path) => !named.has(path)),
  });

  const kept = await keepSubmoduleWork(worktree);
  if (kept.length === 0) return saved;
  return { ...saved, notice: [saved?.notice ?? [], kept].flat().join("\n"), isNews: true };
}

/** A file in a build's folder counts as an agent's own if the agent or its change speaks of it, or did before. */
async function mentionedAmong(paths: string[], worktree: string, account?: Account): Promise<Set<string>> {
  if (paths.length === 0) return new Set();

  const told = new Set((await leftOutMemo(worktree)).read()?.told);
  const diff = account ? (await diffText(worktree, account.since, "HEAD", MOST_DIFF_BYTES)).text : "";
  const said = [account?.closingWords, ...diff.split("\n").filter((line) => line.startsWith("+"))].join("\n");
  return new Set(
    paths.filter((path, index) => told.has(path) || (index < MOST_COPIED && said.includes(path))),
  );
}

/** The same for a throwaway worktree, of which nothing is committed: all that was written there after `since`. */
export async function saveThrowawayWork(
  desk: Store,
  worktree: string,
  since: number,
): Promise<Saved | undefined> {
  const isNew = (path: string): boolean => (tryStat(join(worktree, path), lstatSync)?.ctimeMs ?? 0) > since;
  const [edited, untracked] = await Promise.all([trackedEdits(worktree), untrackedOutsideCaches(worktree)]);
  const files = untrackedFiles(worktree, untracked);
  const changed = filesUnder(worktree, edited.filter(isNew), (path) => isCache(worktree, path));
  const { byHand, doubtful } = sortByAuthor(worktree, files, isNew);
  return save(desk, worktree, { byHand: [...changed, ...byHand], doubtful });
}

/** Doubtful files are copied without a word, into the room that the others leave. */
async function save(
  desk: Store,
  worktree: string,
  { byHand: paths, doubtful }: Authored,
): Promise<Saved | undefined> {
  if (paths.length + doubtful.length === 0) return undefined;

  // A later worktree at the same path gets another folder.
  const memo = await leftOutMemo(worktree);
  const { folder, told } = memo.read() ?? { folder: `${basename(worktree)}-${randomHex(8)}`, told: [] };
  memo.write({ folder, told });

  const copy = desk.local("left-out", folder);
  const secrets = knownSecrets((await copySourceMemo(worktree)).read(), {});
  const uncopied = copyAll(worktree, { byHand: paths, doubtful }, copy, secrets);
  if (paths.length === 0) return undefined;

  const named = paths.slice(0, MOST_NAMED);
  memo.write({ folder, told: [...new Set([...told, ...named])] });

  return {
    left_out: { paths: named, copy },
    notice: leftOutNotice({ paths, copy }, uncopied),
    isNews: named.some((path) => !told.includes(path)),
  };
}

export function leftOutNotice({ paths, copy }: LeftOut, uncopied: string[]): string {
  const lacking =
    uncopied.length > 0
      ? ` Too large, too many or unreadable, and so not copied: ${firstFew(uncopied)}.`
      : "";
  return `Written, but left out of the commit: ${firstFew(paths)}. Copies are in ${copy}.${lacking}`;
}

async function findLeftOut(worktree: string): Promise<Authored> {
  const untracked = await untrackedOutsideCaches(worktree);
  if (untracked.length === 0) return { byHand: [], doubtful: [] };

  const [loose, made, changed, hooks] = await Promise.all([
    loosePaths(worktree),
    madeIn(worktree),
    changedAmongMade(worktree),
    hooksMemo(worktree),
  ]);
  // A commit takes loose work, unless it is in a folder of dependencies.
  const committable = loose.filter((path) => !path.includes("node_modules/"));
  const files = untrackedFiles(worktree, untracked, new Set([...committable, ...(hooks.read() ?? [])]));

  const edited = new Set(changed);
  return sortByAuthor(worktree, files, (path) => edited.has(path) || !isAmong(path, made));
}

async function untrackedOutsideCaches(worktree: string): Promise<string[]> {
  const untracked = await untrackedPaths(worktree, { emptyFolders: false });
  return untracked.filter((path) => !prefixesOf(path).some((prefix) => isCache(worktree, prefix)));
}

function untrackedFiles(worktree: string, untracked: string[], except = new Set<string>()): string[] {
  return filesUnder(
    worktree,
    untracked,
    (path) => except.has(path) || except.has(`${path}/`) || isCache(worktree, path),
  );
}

/**
 * Past the bounds, doubtful files are left, and the others get a hard link, which takes neither time nor room.
 * The smallest go first. Gives the hand-written files that could not be kept.
 */
function copyAll(
  worktree: string,
  { byHand, doubtful }: Authored,
  copy: string,
  secrets: Secret[],
): string[] {
  const sized = [byHand, doubtful].flatMap((paths) =>
    paths
      .map((path) => ({ path, size: tryStat(join(worktree, path), lstatSync)?.size ?? 0 }))
      .sort((a, b) => a.size - b.size),
  );
  const uncopied: string[] = [];
  let bytes = 0;

  for (const [index, { path, size }] of sized.entries()) {
    const fits = index < MOST_COPIED && bytes + size <= MOST_BYTES;
    const isByHand = index < byHand.length;
    if (!fits && !isByHand) continue;

    // Only a copy can be masked.
    const isLinked = !fits && secrets.length === 0 && linkOne(worktree, path, copy);
    if (isLinked || copyOne(worktree, path, copy, secrets)) bytes += size;
    else if (isByHand) uncopied.push(path);
  }
  return uncopied;
}

/** An earlier copy may have a link where this path has a folder, and nothing is written through that. */
function clearWay(copy: string, path: string): void {
  for (const prefix of prefixesOf(path)) {
    const stats = tryStat(join(copy, prefix), lstatSync);
    if (stats && (prefix === path || !stats.isDirectory())) rmSync(join(copy, prefix), { recursive: true });
  }
}

/** It fails where the Desk is on another filesystem. */
function linkOne(worktree: string, path: string, copy: string): boolean | undefined {
  return unlessSystemError(() => {
    if (!lstatSync(join(worktree, path)).isFile()) return false;
    clearWay(copy, path);
    mkdirSync(dirname(join(copy, path)), { recursive: true });
    linkSync(join(worktree, path), join(copy, path));
    return true;
  });
}

function copyOne(worktree: string, path: string, copy: string, secrets: Secret[]): boolean | undefined {
  return unlessSystemError(() => {
    clearWay(copy, path);
    const [from, to] = [join(worktree, path), join(copy, path)];
    if (secrets.length > 0 && lstatSync(from).isFile()) copyWithoutSecrets(from, to, secrets);
    else cpSync(from, to, { verbatimSymlinks: true });
    return true;
  });
}

/** A token that is from no copied file stays, as this may be its only copy. */
function copyWithoutSecrets(from: string, to: string, secrets: Secret[]): void {
  const source = openSync(from, "r");
  try {
    mkdirSync(dirname(to), { recursive: true });
    const target = openSync(to, "w", lstatSync(from).mode);
    try {
      for (const piece of maskedPieces(source, secrets)) writeFileSync(target, piece, "latin1");
    } finally {
      closeSync(target);
    }
  } finally {
    closeSync(source);
  }
}

function* maskedPieces(fd: number, secrets: Secret[]): Generator<string> {
  const buffer = Buffer.allocUnsafe(PIECE_BYTES);
  let text = "";

  for (let length = 1; length > 0; ) {
    length = readSync(fd, buffer);
    collectGarbageAfter(2 * length);
    text += buffer.toString("latin1", 0, length);

    // The end waits for the next piece, with which it may make a secret.
    const end = length > 0 ? text.length - LONGEST_SECRET : text.length;
    let position = 0;
    for (const finding of findSecrets(text, secrets)) {
      if (finding.start >= end || !secrets.some(({ name }) => finding.label.startsWith(name))) continue;
      yield text.slice(position, finding.start) + maskFor(finding);
      position = finding.end;
    }
    yield text.slice(position, Math.max(position, end));
    text = text.slice(Math.max(position, end));
  }
}

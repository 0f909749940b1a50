import { gitList, listOfCommits, streamGit } from "./git.ts";
import {
  type FileVersions,
  headingOf,
  type LargeChange,
  largeAmong,
  patchOf,
  type Version,
} from "./large-changes.ts";

export type ChangedFile = {
  path: string;
  status: "added" | "modified" | "deleted";
  /** Lines. Both are 0 for a binary file. */
  added: number;
  removed: number;
};

const STATUSES: Record<string, ChangedFile["status"]> = { A: "added", D: "deleted" };
const RENAMES = "--find-renames";
const SECTION_START = "\ndiff --git ";

// Plumbing, which none of the user's settings for `git diff` reach.
function diffArguments(base: string, head: string, ...format: string[]): string[] {
  // Of two options the later wins, so a format may ask for renames.
  const fixed = ["-r", "--no-renames", "--ignore-submodules=none"];
  return ["diff-tree", ...fixed, ...format, "--end-of-options", base, head, "--"];
}

interface Counted extends ChangedFile, FileVersions {
  /** Git calls any large file binary. */
  isUncounted: boolean;
}

async function countedByGit(repo: string, base: string, head: string): Promise<Counted[]> {
  // Two items for each file in the raw format, then one for each with its counts.
  const items = await listOfCommits(repo, diffArguments(base, head, "-z", "--raw", "--numstat"), [
    base,
    head,
  ]);
  const counts = items.slice((items.length / 3) * 2);
  const version = (mode = "", id = ""): Version | undefined => (Number(mode) ? { mode, id } : undefined);

  return counts.map((line, index) => {
    const [added, removed] = line.split("\t");
    const [oldMode, newMode, oldId, newId, letter = ""] = (items[index * 2] ?? "").slice(1).split(" ");
    return {
      path: items[index * 2 + 1] ?? "",
      status: STATUSES[letter] ?? "modified",
      added: Number(added) || 0,
      removed: Number(removed) || 0,
      before: version(oldMode, oldId),
      after: version(newMode, newId),
      isUncounted: added === "-",
    };
  });
}

export async function changedFiles(repo: string, base: string, head: string): Promise<ChangedFile[]> {
  const files = await countedByGit(repo, base, head);
  const large = await largeAmong(
    repo,
    files.filter(({ isUncounted }) => isUncounted),
  );

  return files.map((file) => {
    const { added, removed } = large.find(({ path }) => path === file.path) ?? file;
    return { path: file.path, status: file.status, added, removed };
  });
}

/** The large files, and the pathspecs with which Git compares only the others. */
async function setLargeApart(
  repo: string,
  base: string,
  head: string,
  renames = false,
): Promise<{ large: LargeChange[]; others: string[] }> {
  const files = await countedByGit(repo, base, head);
  const uncounted = files.filter(({ isUncounted }) => isUncounted);
  const large = await largeAmong(repo, uncounted, renames);
  const paths = large.flatMap(({ path, from }) => [path, from ?? []].flat());

  // A pathspec would also leave out a folder that took such a file's place, and cannot spell every name.
  const isExact = (path: string): boolean =>
    !path.includes("\uFFFD") && !files.some((each) => each.path.startsWith(`${path}/`));
  if (!paths.every(isExact)) return { large: [], others: [] };
  return { large, others: paths.map((path) => `:(top,exclude,literal)${path}`) };
}

type RenamedFile = Omit<ChangedFile, "status"> & { status: "renamed"; from: string };

export type ShownFile = (ChangedFile | RenamedFile) & { binary?: true };

/** For people, to whom a file that moved is one change. Rules take `changedFiles`, which names both paths. */
export async function changedOrRenamedFiles(repo: string, base: string, head: string): Promise<ShownFile[]> {
  const { large, others } = await setLargeApart(repo, base, head, true);
  const args = diffArguments(base, head, "-z", "--raw", "--numstat", RENAMES);
  const items = (await gitList(repo, [...args, ...others])).values();
  const next = (): string => items.next().value ?? "";
  const files: ShownFile[] = [];

  let item = next();
  for (; item.startsWith(":"); item = next()) {
    const letter = item.charAt(item.lastIndexOf(" ") + 1);
    const file = { path: next(), added: 0, removed: 0 };
    if (letter === "R") files.push({ ...file, from: file.path, path: next(), status: "renamed" });
    else files.push({ ...file, status: STATUSES[letter] ?? "modified" });
  }
  for (const file of files) {
    const [added = 0, removed = 0] = item.split("\t", 2).map((count) => Number(count) || 0);
    Object.assign(file, { added, removed }, item.startsWith("-") && { binary: true });
    // The counts of a rename are followed by both its paths.
    for (let paths = file.status === "renamed" ? 2 : 0; paths > 0; paths--) next();
    item = next();
  }
  return [...files, ...large.map(shownLarge)];
}

function shownLarge({ path, from, before, after, added, removed, binary }: LargeChange): ShownFile {
  const file = { path, added, removed, ...(binary && { binary }) };
  if (from !== undefined) return { ...file, from, status: "renamed" };
  return { ...file, status: before ? (after ? "modified" : "deleted") : "added" };
}

export async function* streamDiff(repo: string, base: string, head: string): AsyncIterable<string> {
  const { large, others } = await setLargeApart(repo, base, head);
  yield* streamGit(repo, [...diffArguments(base, head, "--patch"), ...others]);

  for (const change of large) {
    const note = `The lines are too many to show: ${change.added} added and ${change.removed} removed.\n`;
    yield patchOf(change) ?? headingOf(change) + note;
  }
}

interface PatchOfFile {
  base: string;
  head: string;
  path: string;
  /** Its path at `base`, if it was renamed. */
  from?: string;
  /** How many unchanged lines stand around each change. */
  context?: number;
}

/** The patch of one file, or undefined if it is longer than `maxBytes`. Git is stopped at that point. */
export async function filePatch(
  repo: string,
  { base, head, path, from, context = 3 }: PatchOfFile,
  maxBytes: number,
): Promise<string | undefined> {
  const { large } = await setLargeApart(repo, base, head, from !== undefined);
  const own = large.find((each) => each.path === path);
  if (own) {
    const whole = patchOf(own);
    return whole !== undefined && Buffer.byteLength(whole) <= maxBytes ? whole : undefined;
  }

  // A file may have replaced a folder of its name, whose files the path alone would match too.
  const notBelow = `:(top,exclude,glob)${path.replace(/[*?[\\]/g, "\\$&")}/**`;
  const only = [`:(top,literal)${path}`, from === undefined ? notBelow : `:(top,literal)${from}`];
  const format = [`--unified=${context}`, ...(from === undefined ? [] : [RENAMES, "--diff-filter=R"])];
  let patch = "";
  let bytes = 0;

  for await (const chunk of streamGit(repo, [...diffArguments(base, head, ...format), ...only])) {
    bytes += Buffer.byteLength(chunk);
    if (bytes > maxBytes) return undefined;
    patch += chunk;
  }
  return patch;
}

/** The diff of as many whole files as fit in `maxBytes`, and the names of the others. */
export async function diffText(
  repo: string,
  base: string,
  head: string,
  maxBytes: number,
  { renames = false } = {},
): Promise<{ text: string; omitted: string[] }> {
  const { large, others } = await setLargeApart(repo, base, head, renames);
  const args = (...format: string[]): string[] => [
    ...diffArguments(base, head, ...format, ...(renames ? [RENAMES] : [])),
    ...others,
  ];
  const kept: string[] = [];
  const tooLarge = new Set<number>();
  let room = maxBytes;

  for await (const { file, text, bytes } of filePatches(streamGit(repo, args("--patch")), maxBytes)) {
    if (bytes > room) {
      tooLarge.add(file);
    } else {
      kept.push(text);
      room -= bytes;
    }
  }

  const paths = tooLarge.size > 0 ? await gitList(repo, args("-z", "--name-only")) : [];
  const omitted = paths.filter((_, file) => tooLarge.has(file));

  for (const change of large) {
    const patch = patchOf(change);
    if (patch === undefined || Buffer.byteLength(patch) > room) {
      omitted.push(change.path);
    } else {
      kept.push(patch);
      room -= Buffer.byteLength(patch);
    }
  }
  return { text: kept.join(""), omitted };
}

interface FilePatch {
  file: number;
  header: string;
  /** Cut short once `bytes` passes the limit. */
  text: string;
  bytes: number;
}

export async function* filePatches(diff: AsyncIterable<string>, maxBytes: number): AsyncGenerator<FilePatch> {
  let patch: FilePatch | undefined;

  for await (const { header, text } of pieces(diff)) {
    // A file that became a symbolic link has two sections with the same header.
    if (header !== undefined && header !== patch?.header) {
      if (patch) yield patch;
      patch = { file: (patch?.file ?? -1) + 1, header, text: "", bytes: 0 };
    }
    if (!patch) continue;
    patch.bytes += Buffer.byteLength(text);
    if (patch.bytes <= maxBytes) patch.text += text;
  }
  if (patch) yield patch;
}

/** Cuts a diff so that each header line begins a piece, without ever holding a long line of content whole. */
async function* pieces(diff: AsyncIterable<string>): AsyncGenerator<{ header?: string; text: string }> {
  // Begins with the newline before it whenever it may be the start of a header.
  let held = "\n";

  for await (const chunk of diff) {
    const whole = held + chunk;
    const lastBreak = whole.lastIndexOf("\n");
    const lastLine = whole.slice(lastBreak, lastBreak + SECTION_START.length);
    const mayBeHeader = lastBreak >= 0 && SECTION_START.startsWith(lastLine);
    const ready = mayBeHeader ? whole.slice(0, lastBreak + 1) : whole;

    const [rest = "", ...sections] = ready.split(/(?<=\n)(?=diff --git )/);
    yield { text: held ? rest.slice(1) : rest };
    for (const text of sections) yield { header: text.slice(0, text.indexOf("\n")), text };
    held = mayBeHeader ? whole.slice(lastBreak) : "";
  }
}

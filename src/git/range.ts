import { rmSync } from "node:fs";
import { join } from "node:path";
import { commitTree, readAuthorship } from "./authorship.ts";
import { git, gitLine, gitList, streamGit } from "./git.ts";
import { LARGE_BLOB_BYTES } from "./large-objects.ts";
import { worktreeGitDir } from "./layout.ts";
import { withWorktreeLock } from "./locks.ts";
import { resetPaths } from "./stage.ts";

// All that a push of `base..commit` would carry, and not only the difference between the two.

export interface Range {
  base: string;
  commit: string;
}

export interface RangeCommit {
  id: string;
  parents: string[];
  /** The contents that it brings, less those that it only moves from the base. */
  files: { path: string; blob: string; isNew: boolean }[];
}

const RAW = ["-z", "--raw", "--no-abbrev", "--no-renames", "--no-relative"];
const FILE_MODE = /^1[02]0/;

/** Parents come before their children. */
export async function commitsIn(repo: string, { base, commit }: Range): Promise<RangeCommit[]> {
  const format = ["--format=%H %P", "--topo-order", "--reverse", "--root", "-c", ...RAW];
  const items = await gitList(repo, ["log", ...format, `${base}..${commit}`, "--"]);

  const commits: RangeCommit[] = [];
  const replaced = new Set<string>();
  const brought = new Set<string>();
  const inBase = new Set<string>();
  const settle = (): void => {
    for (const blob of replaced) if (!brought.has(blob)) inBase.add(blob);
    replaced.clear();
    const last = commits.at(-1);
    if (last) last.files = last.files.filter(({ blob }) => !inBase.has(blob));
    for (const { blob } of last?.files ?? []) brought.add(blob);
  };

  for (let index = 0; index < items.length; index++) {
    const [first = "", ...fields] = (items[index] ?? "").trim().split(" ");
    if (first.startsWith(":")) {
      // A colon for each parent, then the modes and the blobs: each parent's and the result's.
      const parents = first.lastIndexOf(":") + 1;
      const blobs = fields.slice(parents, -1);
      const file = {
        path: items[++index] ?? "",
        blob: blobs.pop() ?? "",
        isNew: /^A+$/.test(fields.at(-1) ?? ""),
      };
      for (const blob of blobs) replaced.add(blob);
      if (FILE_MODE.test(fields[parents - 1] ?? "")) commits.at(-1)?.files.push(file);
    } else if (first) {
      settle();
      commits.push({ id: first, parents: fields, files: [] });
    }
  }
  settle();
  return commits;
}

/** By path, the blobs of `commit` that differ from those of `base`. */
export async function changedBlobs(repo: string, { base, commit }: Range): Promise<Map<string, string>> {
  const items = await gitList(repo, ["diff-tree", "-r", ...RAW, base, commit, "--"]);
  return new Map(
    items.flatMap((item, index) => (index % 2 ? [] : [[items[index + 1] ?? "", item.split(" ")[3] ?? ""]])),
  );
}

interface ObjectPiece {
  id: string;
  size: number;
  bytes: Buffer;
  isLast: boolean;
}

/** The contents of these objects, in pieces, so that none is ever held whole. An empty one gives no piece. */
export async function* readObjects(repo: string, ids: string[]): AsyncGenerator<ObjectPiece> {
  const input = ids.map((id) => `${id}\n`).join("");
  let [held, id, size, left] = ["", "", 0, 0];

  for await (const chunk of streamGit(repo, ["cat-file", "--batch", "--buffer"], {
    input,
    encoding: "latin1",
  })) {
    for (held += chunk; held !== ""; ) {
      if (left > 0) {
        const bytes = Buffer.from(held.slice(0, left), "latin1");
        held = held.slice(bytes.length);
        left -= bytes.length;
        yield { id, size, bytes, isLast: left === 0 };
        continue;
      }
      // A line break ends each object, and comes before the next heading.
      const heading = /^\n?(\S+) (?:\w+ (\d+)|missing)\n/.exec(held);
      if (!heading) break;
      held = held.slice(heading[0].length);
      id = heading[1] ?? "";
      size = left = Number(heading[2] ?? 0);
    }
  }
}

/** Those of these texts, of one line each, that some file of the commit holds. */
export async function textsHeldBy(repo: string, commit: string, texts: string[]): Promise<Set<string>> {
  const plain = ["-h", "--no-line-number", "--no-column", "--no-textconv", "--text", "--only-matching"];
  const large = await largeFilesOf(repo, commit);
  // Git would hold each of these whole.
  const others = [":/", ...[...large.keys()].map((path) => `:(top,exclude,literal)${path}`)];
  const args = ["grep", ...plain, "--fixed-strings", "-f", "-", commit, "--", ...others];
  const held = new Set<string>();
  let rest = "";

  for await (const chunk of streamGit(repo, args, { input: `${texts.join("\n")}\n`, asks: true })) {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) held.add(line);
  }

  const lacking = texts.filter((text) => !held.has(text));
  return new Set([...held, ...(await textsInBlobs(repo, [...new Set(large.values())], lacking))]);
}

/** The blob of each, by path. */
async function largeFilesOf(repo: string, commit: string): Promise<Map<string, string>> {
  const entries = await gitList(repo, ["ls-tree", "-r", "--long", "-z", "--full-tree", commit]);
  return new Map(
    entries.flatMap((entry) => {
      const [, id = "", size, path = ""] = /^\d+ blob (\w+) +(\d+)\t(.*)/s.exec(entry) ?? [];
      return Number(size) > LARGE_BLOB_BYTES ? [[path, id]] : [];
    }),
  );
}

/** Those of these texts that one of the blobs holds. */
export async function textsInBlobs(repo: string, ids: string[], texts: string[]): Promise<string[]> {
  if (ids.length === 0 || texts.length === 0) return [];

  const sought = new Map(texts.map((text) => [Buffer.from(text).toString("latin1"), text]));
  const longestFirst = [...sought.keys()].sort((a, b) => b.length - a.length);
  const any = new RegExp(longestFirst.map((text) => text.replace(/\W/g, "\\$&")).join("|"), "g");
  const overlap = longestFirst[0]?.length ?? 0;
  const found = new Set<string>();
  let end = "";

  for await (const { bytes, isLast } of readObjects(repo, ids)) {
    const window = end + bytes.toString("latin1");
    for (const [match] of window.matchAll(any)) found.add(sought.get(match) ?? "");
    if (found.size === sought.size) break;
    end = isLast ? "" : window.slice(-overlap);
  }
  return [...found];
}

/**
 * The tree of `commit`, with these files as they are in `base`. It is built in an index of its own, since the
 * real one may hold work that a hook refused.
 */
export async function treeWithout(
  worktree: string,
  { base, commit }: Range,
  paths: string[],
): Promise<string> {
  const indexFile = join(await worktreeGitDir(worktree), `deskmoot-index-${process.pid}`);
  try {
    await git(worktree, ["read-tree", commit], { indexFile });
    await resetPaths(worktree, base, paths, { indexFile });
    return await gitLine(worktree, ["write-tree"], { indexFile });
  } finally {
    rmSync(indexFile, { force: true });
  }
}

interface Fold extends Range {
  branch: string;
  /** The commits that must leave the branch. */
  unwanted: string[];
  /** What the branch holds afterwards. */
  tree: string;
  reword(message: string): string;
}

/** Puts one commit in the place of the unwanted ones and all that follow them. No file in the worktree changes. */
export async function foldCommits(worktree: string, fold: Fold, env: NodeJS.ProcessEnv): Promise<void> {
  const { branch, commit, tree } = fold;
  const folded = new Map<string, string[]>();
  for (const { id, parents } of await commitsIn(worktree, fold)) {
    if (fold.unwanted.includes(id) || parents.some((parent) => folded.has(parent))) folded.set(id, parents);
  }

  let first: string | undefined = commit;
  while (first !== undefined && folded.has(first)) first = folded.get(first)?.[0];
  const parents = [...new Set([first ?? fold.base, ...[...folded.values()].flat()])].filter(
    (id) => !folded.has(id),
  );

  const log = ["log", "--no-walk=unsorted", "--stdin", "-z", "--format=%B"];
  const messages = await gitList(worktree, log, { input: `${[...folded.keys()].join("\n")}\n` });
  const message = fold.reword([...new Set(messages.map((each) => each.trim()))].join("\n\n"));
  const made = await commitTree(worktree, { tree, parents, message }, await readAuthorship(worktree, env), {
    env,
  });

  const move = ["update-ref", "-m", "deskmoot: fold", `refs/heads/${branch}`, made, commit];
  await withWorktreeLock(worktree, (lock) => git(worktree, move, { lock }));
}

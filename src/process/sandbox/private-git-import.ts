import { createHash } from "node:crypto";
import {
  cpSync,
  createReadStream,
  existsSync,
  linkSync,
  mkdirSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { OBJECT_ID } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { git, gitLine, gitList, nulEnded, packLargeLooseObjects, readGitConfig } from "../../git/git.ts";
import { keepCommit } from "../../git/kept-work.ts";
import { LARGE_OBJECT_SETTINGS } from "../../git/large-objects.ts";
import { withWorktreeLock } from "../../git/locks.ts";
import { readSymbolicRef } from "../../git/ref-files.ts";
import { isAncestor, resolveCommit } from "../../git/repository.ts";
import { GITLINK_MODE } from "../../git/submodules.ts";
import { removeTree } from "../../store/files.ts";
import type { Lock } from "../../store/lock.ts";
import { writeWhole } from "../../store/write.ts";
import { formatSetting } from "./private-git-config.ts";
import {
  copyIndex,
  type GitBaseline,
  type PrivateGit,
  plainFilesIn,
  privateGitOf,
  readBaseline,
  readPlain,
  readPrivateRefs,
  STATE_FILES,
  withSubmodules,
  writeBaseline,
} from "./private-git-files.ts";

/** What a job left in its private folder. */
interface Left {
  head: string;
  /** Whether HEAD still names the branch that it was given. */
  onBranch: boolean;
  /** Where that branch stands. */
  tip: string;
  merging: string[];
  /** Its stash and its other branches: each commit, and where it lay. */
  aside: Map<string, string>;
}

/**
 * Gives a writer's worktree the commits, the index and the merge that confined programs left in its private
 * folder. The caller holds the lease, and passes the worktree's lock if it has that too.
 */
export async function importJobCommits(worktree: string, lock?: Lock): Promise<void> {
  const top = privateGitOf(worktree, "writer");
  if (!top || !readBaseline(top)?.pending) return;
  if (!lock) return withWorktreeLock(worktree, (held) => importJobCommits(worktree, held));

  // The top comes last, since it says whether anything is left to do.
  const notices: string[] = [];
  for (const repo of (await withSubmodules(top)).reverse()) {
    const baseline = readBaseline(repo);
    if (!baseline?.pending) continue;

    const left = readLeft(repo, baseline);
    notices.push(...(await importWork(repo, baseline, left, lock).catch((error) => unreadable(repo, error))));
    writeBaseline(repo, {
      ...baseline,
      pending: false,
      kept: [...baseline.kept, ...left.aside.keys()],
      notices: repo === top ? [...baseline.notices, ...notices] : [],
    });
  }
}

/** The same, and tells of work that the branch does not hold. */
export async function importJobCommitsAndTell(
  worktree: string,
  tell: (notice: string) => void,
): Promise<void> {
  await importJobCommits(worktree);
  const top = privateGitOf(worktree, "writer");
  const baseline = top && readBaseline(top);
  if (!top || !baseline?.notices.length) return;
  for (const notice of baseline.notices) tell(notice);
  writeBaseline(top, { ...baseline, notices: [] });
}

function readLeft(repo: PrivateGit, { branch, head, refs: given, kept }: GitBaseline): Left {
  const text = (name: string): string => readPlain(repo.folder, name)?.toString().trim() ?? "";
  const idsAmong = (words: string[]): string[] => words.filter((word) => OBJECT_ID.test(word));
  const refs = readPrivateRefs(repo);
  const named = text("HEAD").match(/^ref: (refs\/.+)/)?.[1];
  const [left] = idsAmong([named ? (refs[named] ?? "") : text("HEAD")]);

  const stashed = text("logs/refs/stash")
    .split("\n")
    .map((line) => line.split(" ")[1] ?? "");
  const aside = new Map(idsAmong([refs["refs/stash"] ?? "", ...stashed]).map((id) => [id, "in its stash"]));
  for (const [name, id] of Object.entries(refs)) {
    if (name.startsWith("refs/heads/") && name !== branch)
      aside.set(id, `on its branch ${name.slice("refs/heads/".length)}`);
  }
  for (const id of [...Object.values(given), ...kept, left ?? head]) aside.delete(id);

  const tip = (branch && refs[branch]) || head;
  return {
    head: left ?? tip,
    onBranch: branch !== undefined && (named === branch || left === undefined),
    tip,
    merging: idsAmong(text("MERGE_HEAD").split("\n")),
    aside,
  };
}

/** Each step may be made twice. Gives what the user must hear. */
async function importWork(repo: PrivateGit, given: GitBaseline, left: Left, lock: Lock): Promise<string[]> {
  const { worktree, home, folder } = repo;
  const commits = [...new Set([left.head, left.tip, ...left.merging, ...left.aside.keys()])];
  const fresh = commits.filter((id) => id !== given.head);
  const index = readPlain(folder, "index");

  if (fresh.length > 0 || (index && !readPlain(home, "given/index")?.equals(index))) {
    await withIncoming(repo, given.head, async () => {
      const { entries, paths } = await indexChanges(repo);
      await fetchObjects(repo, fresh, entries, lock);
      if (paths.size === 0) return;

      const removals = Array.from(paths, (path) => `0 ${"0".repeat(given.head.length)}\t${path}`);
      const additions = entries.map(({ mode, id, stage, path }) => `${mode} ${id} ${stage}\t${path}`);
      const input = nulEnded([...removals, ...additions]);
      await git(worktree, ["update-index", "--replace", "-z", "--index-info"], { lock, input });
    });
  }

  const aside = new Map(left.aside);
  if (await wasOvertaken(repo, given, left)) {
    for (const id of [left.head, left.tip]) {
      if (id !== given.head) aside.set(id, "in commits of its own while the branch moved on");
    }
  } else {
    takeState(repo, left);
    await moveHead(repo, given, left, lock);
  }

  const notices: string[] = [];
  for (const [id, where] of aside) {
    if (await isAncestor(worktree, id, "HEAD")) continue;
    const ref = await keepCommit(worktree, id);
    // A submodule's ref goes with the worktree, so `keepSubmoduleWork` moves the commit and tells of that.
    if (repo.gitDir === repo.common) continue;
    notices.push(`A job in ${worktree} left work ${where}. It is kept as ${ref}, on no branch.`);
  }
  return notices;
}

/** After a kill, a person may have committed before anything was brought back. */
async function wasOvertaken(
  { worktree, gitDir }: PrivateGit,
  given: GitBaseline,
  left: Left,
): Promise<boolean> {
  const named = await readSymbolicRef(gitDir);
  const now = await resolveCommit(worktree, "HEAD");
  return (
    (named !== undefined && named !== given.branch) || ![given.head, left.tip, left.head].includes(now ?? "")
  );
}

function takeState({ gitDir, folder }: PrivateGit, { merging }: Left): void {
  for (const name of STATE_FILES) {
    const merged = merging.length > 0 ? Buffer.from(`${merging.join("\n")}\n`) : undefined;
    const content = name === "MERGE_HEAD" ? merged : readPlain(folder, name);
    if (!content) rmSync(join(gitDir, name), { force: true });
    else if (!readPlain(gitDir, name)?.equals(content)) writeWhole(join(gitDir, name), content);
  }
}

/** A job that switched branches leaves HEAD detached, and the next commit joins the two again. */
async function moveHead({ worktree }: PrivateGit, given: GitBaseline, left: Left, lock: Lock): Promise<void> {
  const move = (...args: string[]): Promise<string> =>
    git(worktree, ["update-ref", "-m", "deskmoot: from the sandbox", ...args], { lock });
  if (given.branch && left.tip !== given.head) await move(given.branch, left.tip);
  if (!left.onBranch && (given.branch || left.head !== given.head))
    await move("--no-deref", "HEAD", `${left.head}^{commit}`);
}

/** A full disk or a kill passes, and the next try gets further. Damage in the private folder does not. */
function unreadable({ worktree }: PrivateGit, error: unknown): string[] {
  if (!(error instanceof Refusal) || error.code !== "git") throw error;
  return [
    `The commits and the stash that a job made in ${worktree} are damaged, so its files are taken as they stand. ${error.message}`,
  ];
}

// Git never runs in a private folder from outside. It reads that folder's objects and index in a repository
// that Deskmoot makes for the purpose, and the real one fetches from there, which verifies every object.

const OBJECT_FILE = /^objects\/([0-9a-f]{2}\/[0-9a-f]+|pack\/pack-[0-9a-f]+\.(pack|idx))$/;
const SHA256_LENGTH = 64;

/** One line of `git ls-files --stage`. */
interface IndexEntry {
  mode: string;
  id: string;
  stage: string;
  path: string;
}

function incomingOf({ home }: PrivateGit): string {
  return join(home, "incoming");
}

async function withIncoming<T>(repo: PrivateGit, head: string, use: () => Promise<T>): Promise<T> {
  const incoming = incomingOf(repo);
  await removeTree(incoming);
  for (const name of ["refs", "objects/info"]) mkdirSync(join(incoming, name), { recursive: true });

  const format = head.length === SHA256_LENGTH ? "sha256" : "sha1";
  const config = { "core.repositoryformatversion": "1", "extensions.objectformat": format };
  // The Git that sends from here gets none of the settings of the one that fetches.
  const settings = [...Object.entries(config), ...LARGE_OBJECT_SETTINGS.map((each) => each.split("="))];
  const text = settings.map(([name = "", value]) => formatSetting(name, value));
  writeFileSync(join(incoming, "config"), text.join(""));
  writeFileSync(join(incoming, "HEAD"), `${head}\n`);
  writeFileSync(join(incoming, "objects/info/alternates"), `${join(repo.common, "objects")}\n`);
  if (existsSync(join(repo.common, "shallow")))
    cpSync(join(repo.common, "shallow"), join(incoming, "shallow"));

  for (const name of plainFilesIn(repo.folder, "objects").filter((each) => OBJECT_FILE.test(each))) {
    mkdirSync(dirname(join(incoming, name)), { recursive: true });
    linkSync(join(repo.folder, name), join(incoming, name));
  }
  copyIndex(repo.folder, incoming);
  return use().finally(() => removeTree(incoming));
}

/** What the job staged, and the paths whose earlier entries give way to that. */
async function indexChanges(repo: PrivateGit): Promise<{ entries: IndexEntry[]; paths: Set<string> }> {
  const incoming = incomingOf(repo);
  if (!existsSync(join(incoming, "index"))) return { entries: [], paths: new Set() };

  const list = ["ls-files", "--stage", "-z"];
  const [given, left] = await Promise.all([
    gitList(repo.worktree, list, { indexFile: join(repo.home, "given/index") }),
    gitList(incoming, ["--git-dir=.", ...list]),
  ]);
  const [before, after] = [new Set(given), new Set(left)];
  const differing = [
    ...given.filter((line) => !after.has(line)),
    ...left.filter((line) => !before.has(line)),
  ];
  // A name that is not UTF-8 did not survive the listing. The commit tells of it.
  const paths = new Set(
    differing.map((line) => parseEntry(line).path).filter((path) => !path.includes("\uFFFD")),
  );
  return { entries: left.map(parseEntry).filter(({ path }) => paths.has(path)), paths };
}

function parseEntry(line: string): IndexEntry {
  const tab = line.indexOf("\t");
  const [mode = "", id = "", stage = ""] = line.slice(0, tab).split(" ");
  return { mode, id, stage, path: line.slice(tab + 1) };
}

/** Gives the real repository these commits, and the content of these entries. No ref holds them yet. */
async function fetchObjects(
  repo: PrivateGit,
  commits: string[],
  entries: IndexEntry[],
  lock: Lock,
): Promise<void> {
  const incoming = incomingOf(repo);
  const blobs = entries.filter(({ mode }) => mode !== GITLINK_MODE);
  const wanted = [...commits];
  if (blobs.length > 0) {
    const input = blobs.map(({ id }, index) => `100644 blob ${id}\t${index}\n`).join("");
    const tree = await gitLine(incoming, ["--git-dir=.", "mktree"], { input });
    const config = ["user.name=Deskmoot", "user.email=deskmoot@localhost"];
    const args = ["--git-dir=.", "commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m", "Staged", tree];
    wanted.push(await gitLine(incoming, args, { config }));
  }
  if (wanted.length === 0) return;

  await packLargeLooseObjects(incoming);
  const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--stdin"];
  await git(repo.worktree, ["fetch", ...flags, incoming], {
    lock,
    input: `${wanted.join("\n")}\n`,
    config: ["fetch.fsckObjects=true", "protocol.version=2", "protocol.file.allow=always"],
  });
  await copyLargeFiles(repo);
}

/** Git LFS names each file by the hash of its content. */
async function copyLargeFiles({ worktree, common, home, folder }: PrivateGit): Promise<void> {
  const names = plainFilesIn(folder, "lfs/objects");
  if (names.length === 0) return;
  const storage = (await readGitConfig(worktree, "^lfs\\.storage$")).at(-1)?.[1] ?? "lfs";

  for (const name of names) {
    const id = basename(name);
    const target = resolve(common, storage, "objects", id.slice(0, 2), id.slice(2, 4), id);
    if (id.length !== SHA256_LENGTH || existsSync(target)) continue;

    const hash = createHash("sha256");
    await pipeline(createReadStream(join(folder, name)), hash);
    if (hash.digest("hex") !== id) continue;
    const partial = `${target}.${basename(home)}.tmp`;
    cpSync(join(folder, name), partial);
    renameSync(partial, target);
  }
}

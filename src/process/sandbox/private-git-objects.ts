import { createHash } from "node:crypto";
import {
  cpSync,
  createReadStream,
  existsSync,
  linkSync,
  mkdirSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { git, gitLine, gitList, readGitConfig } from "../../git/git.ts";
import { GITLINK_MODE } from "../../git/submodules.ts";
import { removeTree } from "../../store/files.ts";
import type { Lock } from "../../store/lock.ts";
import { formatSetting } from "./private-git-config.ts";
import { copyIndex, type PrivateGit, plainFilesIn } from "./private-git-files.ts";

// Git never runs in a private folder from outside. It reads that folder's objects and index in a repository
// that Deskmoot makes for the purpose, and the real one fetches from there, which verifies every object.

const OBJECT_FILE = /^objects\/([0-9a-f]{2}\/[0-9a-f]+|pack\/pack-[0-9a-f]+\.(pack|idx))$/;
const SHA256_LENGTH = 64;

/** One line of `git ls-files --stage`. */
export interface IndexEntry {
  mode: string;
  id: string;
  stage: string;
  path: string;
}

function incomingOf({ home }: PrivateGit): string {
  return join(home, "incoming");
}

export async function withIncoming<T>(repo: PrivateGit, head: string, use: () => Promise<T>): Promise<T> {
  const incoming = incomingOf(repo);
  await removeTree(incoming);
  for (const name of ["refs", "objects/info"]) mkdirSync(join(incoming, name), { recursive: true });

  const format = head.length === SHA256_LENGTH ? "sha256" : "sha1";
  const config = { "core.repositoryformatversion": "1", "extensions.objectformat": format };
  const text = Object.entries(config).map(([name, value]) => formatSetting(name, value));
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
export async function indexChanges(repo: PrivateGit): Promise<{ entries: IndexEntry[]; paths: Set<string> }> {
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
export async function fetchObjects(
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

import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import QuickLRU from "quick-lru";
import { keepHeapSmall } from "../base/garbage.ts";
import { OBJECT_ID } from "../base/names.ts";
import { Refusal } from "../base/refusal.ts";
import { tryRead, tryStat } from "../store/files.ts";
import {
  askGit,
  askOfCommits,
  git,
  gitFailure,
  gitLine,
  isOn,
  listOfCommits,
  readGitConfig,
  streamGit,
  tryGit,
} from "./git.ts";
import { gitDirAt, hasReftable, readGitFile } from "./layout.ts";

export interface Repository {
  /** The top of the worktree that was asked about. */
  checkout: string;
  /** The main worktree. It is `checkout` in a submodule, and where a bare repository backs the worktrees. */
  primary: string;
  /** Undefined when HEAD is detached. */
  branch: string | undefined;
  /** Undefined before the first commit. */
  head: string | undefined;
}

export async function findRepository(cwd: string): Promise<Repository | undefined> {
  const args = ["rev-parse", "--show-toplevel", "--revs-only", "HEAD", "--symbolic-full-name", "HEAD"];
  const result = await tryGit(cwd, args);
  if (result.status !== 0) {
    if (/not a git repository|must be run in a work tree/.test(result.stderr)) return undefined;
    throw await gitFailure(cwd, args, result);
  }

  const [checkout = cwd, head, name] = result.stdout.split("\n").slice(0, -1);
  const ref = name ?? (await askGit(cwd, ["symbolic-ref", "--quiet", "HEAD"]));
  return { checkout, primary: await primaryOf(checkout), branch: branchOfRef(ref), head };
}

async function primaryOf(checkout: string): Promise<string> {
  const common = await commonDir(checkout);
  if (common === gitDirAt(checkout) || basename(common) !== ".git") return checkout;

  const settings = new Map(await readGitConfig(common, "^core\\.bare$"));
  return isOn(settings.get("core.bare")) ? checkout : dirname(common);
}

export function branchOfRef(ref: string | undefined): string | undefined {
  return ref?.match(/^refs\/heads\/(.+)$/)?.[1];
}

export async function branchTip(repo: string, branch: string): Promise<string | undefined> {
  // No branch has these in its name, and Git would read them as a way to another commit.
  if (/[~^:]|@\{|\.\./.test(branch)) return undefined;

  const ref = `refs/heads/${branch}`;
  const stored = existsSync(gitDirAt(repo) ?? "") ? storedRef(await commonDir(repo), ref) : undefined;
  return stored ? stored.id : resolveCommit(repo, ref);
}

export async function resolveCommit(repo: string, revision: string): Promise<string | undefined> {
  const gitDir = revision === "HEAD" ? gitDirAt(repo) : undefined;
  const head = gitDir && !hasReftable(gitDir) && readGitFile(gitDir, "HEAD");
  if (head && OBJECT_ID.test(head)) return head;
  const branch = head && branchOfRef(head.replace(/^ref: /, ""));
  if (branch) return branchTip(repo, branch);

  return askGit(repo, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`]);
}

const LARGEST_READ_REFS = 1024 * 1024;

/** What Git's files say of a ref, which saves a process. Undefined where only Git can tell. */
function storedRef(common: string, ref: string): { id: string | undefined } | undefined {
  if (hasReftable(common)) return undefined;
  // A loose ref outranks a packed one, and Git packs a ref before it deletes the loose file.
  if (existsSync(join(common, ref))) {
    const id = tryRead(join(common, ref))?.trim() ?? "";
    return OBJECT_ID.test(id) ? { id } : undefined;
  }

  if ((tryStat(join(common, "packed-refs"))?.size ?? 0) > LARGEST_READ_REFS) return undefined;
  const lines = readGitFile(common, "packed-refs")?.split("\n");
  return { id: lines?.find((line) => line.endsWith(` ${ref}`))?.split(" ")[0] };
}

export async function isAncestor(repo: string, ancestor: string, descendant: string): Promise<boolean> {
  const args = ["merge-base", "--is-ancestor", "--end-of-options", ancestor, descendant];
  return (await askGit(repo, args)) !== undefined;
}

export function mergeBase(repo: string, a: string, b: string): Promise<string | undefined> {
  return askOfCommits(askGit, repo, ["merge-base", "--end-of-options", a, b], [a, b]);
}

export function treeOf(repo: string, commit: string): Promise<string> {
  return askOfCommits(
    gitLine,
    repo,
    ["rev-parse", "--verify", "--end-of-options", `${commit}^{tree}`],
    [commit],
  );
}

/** Follows symbolic links that stay inside the commit's tree. */
export async function readFileAt(repo: string, commit: string, path: string): Promise<string | undefined> {
  const input = `${commit}:${path}\0`;
  const answer = await git(repo, ["cat-file", "--batch", "--follow-symlinks", "-z"], { input });
  const header = answer.match(/^[0-9a-f]+ blob \d+\n/)?.[0];
  return header && answer.slice(header.length, -1);
}

/** The names at the top of the commit's tree, folders too. */
export function filesAtTop(repo: string, commit: string): Promise<string[]> {
  return listOfCommits(
    repo,
    ["ls-tree", "--full-tree", "--name-only", "-z", "--end-of-options", commit],
    [commit],
  );
}

export interface CommitFile {
  path: string;
  mode: string;
}

// A run goes back and forth between two commits, and the list of a large one takes megabytes.
const listings = new QuickLRU<string, Promise<CommitFile[]>>({ maxSize: 2 });
const MANY_FILES = 10_000;

/** Every file, link and submodule of the commit, in the order in which Git checks them out. */
export function filesOfCommit(repo: string, commit: string): Promise<CommitFile[]> {
  const list = async (): Promise<CommitFile[]> => {
    const args = ["ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit];
    const files: CommitFile[] = [];
    let rest = "";
    for await (const chunk of streamGit(repo, args)) {
      const entries = (rest + chunk).split("\0");
      rest = entries.pop() ?? "";
      for (const entry of entries)
        files.push({ path: entry.slice(entry.indexOf("\t") + 1), mode: entry.slice(0, 6) });
      if (files.length > MANY_FILES) keepHeapSmall();
    }
    return files;
  };
  if (!OBJECT_ID.test(commit)) return list();

  const listing = listings.get(commit) ?? list();
  listings.set(commit, listing);
  listing.catch(() => listings.delete(commit));
  return listing;
}

/** The same for the commit that a worktree has out. */
export async function filesOfHead(worktree: string): Promise<CommitFile[]> {
  const head = await resolveCommit(worktree, "HEAD");
  return head ? filesOfCommit(worktree, head) : [];
}

/** That of `origin` comes first. */
export async function remoteUrls(repo: string): Promise<string[]> {
  const remotes = await readGitConfig(repo, "^remote\\..*\\.url$");
  const origin = remotes.filter(([name]) => name === "remote.origin.url");
  return [...new Set([...origin, ...remotes].map(([, url]) => url))];
}

export async function commonDir(repo: string): Promise<string> {
  const gitDir = gitDirAt(repo);
  if (gitDir && existsSync(gitDir)) return resolve(gitDir, readGitFile(gitDir, "commondir") ?? ".");
  return resolve(repo, await gitLine(repo, ["rev-parse", "--git-common-dir"]));
}

export function badBranchName(branch: string): Refusal {
  return new Refusal("bad-name", `Git does not allow ${JSON.stringify(branch)} as the name of a branch.`, {
    hint: "Use letters, digits, hyphens and underscores.",
  });
}

/** What the clones of one repository have in common. The first remote is that of `origin`. */
export async function identityOf({
  checkout,
  head,
}: Repository): Promise<{ remotes: string[]; root_commit: string | undefined }> {
  const [urls, root_commit] = await Promise.all([
    remoteUrls(checkout),
    head && askGit(checkout, ["rev-list", "--first-parent", "--max-parents=0", head, "--"]),
  ]);
  const addresses = urls.flatMap((url) => addressOf(url) ?? []);
  return { remotes: addresses.map(({ host, path }) => `${host}/${path}`.toLowerCase()), root_commit };
}

/** The same over SSH and HTTPS, and without a login. A folder is no name that machines share. */
export function addressOf(url: string): { host: string; path: string } | undefined {
  const spelledOut = url.includes("://") ? url : url.replace(/^([^/:]+):\/?/, "ssh://$1/");
  if (!URL.canParse(spelledOut)) return undefined;

  const { hostname, pathname } = new URL(spelledOut);
  const path = pathname.split("/").filter(Boolean).join("/");
  return hostname ? { host: hostname.toLowerCase(), path: path.replace(/\.git$/, "") } : undefined;
}

/** Whether Git ignores the file that the path leads to. A pipe is no file. */
export async function isIgnoredFile(path: string, cwd: string): Promise<boolean> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  return isIgnored(realpathSync.native(path), (await findRepository(cwd))?.checkout);
}

/** A repository may itself lie in an ignored folder, so those around it are asked too, as far as `home`. */
export async function isIgnored(path: string, home: string | undefined): Promise<boolean> {
  if (path.split(sep).includes(".git")) return true;
  if (path === home || path === dirname(path)) return false;

  const checkout = (await findRepository(dirname(path)))?.checkout;
  if (!checkout || !path.startsWith(checkout + sep)) return false;

  // Without the index, a secret that was once added by force counts as ignored too.
  const matched = await askGit(checkout, ["check-ignore", "--no-index", "--quiet", "--", path]);
  return matched !== undefined || isIgnored(checkout, home);
}

import { existsSync } from "node:fs";
import { basename, join, posix } from "node:path";
import { globMatcher } from "../../base/glob.ts";
import { digest } from "../../base/names.ts";
import { isWithin, prefixesOf, realPath } from "../../base/paths.ts";
import { dataFolder } from "../../desk/locate.ts";
import { projectFilesAt } from "../../ecosystems/project-files.ts";
import { setupInputs } from "../../ecosystems/table.ts";
import { changedFiles } from "../../git/changes.ts";
import { git } from "../../git/git.ts";
import { cutLinksInto, trackedLinks } from "../../git/links.ts";
import { withWorktreeLock } from "../../git/locks.ts";
import { orderTimes } from "../../git/pristine.ts";
import { branchTip, filesOfCommit } from "../../git/repository.ts";
import { untrackedPaths } from "../../git/status.ts";
import { hasSubmodules } from "../../git/submodules.ts";
import { clearThrowaway, ensureDetachedWorktree } from "../../git/worktrees.ts";
import { idleCheckoutsOf } from "../../process/sandbox/caches.ts";
import { type Lock, tryLock } from "../../store/lock.ts";
import { type FailedStep, runSteps } from "../programs/shell.ts";
import { jobId } from "../records/job.ts";
import type { BranchPlace } from "../records/job-schema.ts";
import { type Run, requireSite, type Site } from "../records/run.ts";
import type { JobContext, Spare, Work } from "../work.ts";
import { copyFiles, findNamedFiles, withoutSlash } from "./copy.ts";
import { leaseWorktree, worktreeLockFile } from "./occupancy.ts";
import { bringPrebuilt } from "./prebuilt.ts";
import { trackedEdits } from "./prepared.ts";
import { runTeardown } from "./writer.ts";

// A clean tree stands for a fresh clone: it is made for one command, and nothing of it outlasts that command.

export interface CleanTree {
  worktree: string;
  lease: Lock;
}

/** Never inside the user's checkout, since many tools look for packages and settings in the folders above. */
export function cleanTreesFolder(
  env: NodeJS.ProcessEnv,
  { repository, checkout, worktrees }: Pick<Site, "repository" | "checkout" | "worktrees">,
): string {
  const isInside = [repository, checkout].some((folder) => isWithin(realPath(folder), realPath(worktrees)));
  return isInside ? join(dataFolder(env), "worktrees", `checks-${digest(repository, 6)}`) : worktrees;
}

function cleanTreePath({ env, run }: Pick<Work, "env" | "run">, job: string): string {
  return join(cleanTreesFolder(env, requireSite(run)), `.run-${job}`);
}

export async function leaseCleanTree(work: Work): Promise<CleanTree> {
  const worktree = cleanTreePath(work, work.job.id);
  return { worktree, lease: await leaseWorktree(work.desk, worktree, work.signal) };
}

/** Checks the commit out anew, whatever an earlier attempt left there. */
export async function checkOutAfresh(work: Work, { worktree }: CleanTree, commit: string): Promise<void> {
  const site = requireSite(work.run);
  const idle = idleCheckoutsOf(work.env, site);
  await clearThrowaway(site.repository, worktree, idle);
  await ensureDetachedWorktree(site.repository, { path: worktree, commit, idle });
}

/** Brings what `copy` names into a new checkout, and runs `setup`. Gives a `setup` that failed. */
export async function setUp(
  work: Work,
  { worktree, lease }: CleanTree,
  setup = requireSite(work.run).setup,
): Promise<FailedStep | undefined> {
  const site = requireSite(work.run);
  const elsewhere = [site.repository, site.checkout].filter((folder) => folder !== work.env.HOME);
  await cutLinksInto(worktree, [...elsewhere, site.worktrees]);
  copyFiles(site, await findNamedFiles(work, site, worktree), worktree);
  return runSteps(work, "setup", setup, { cwd: worktree, holds: [lease] });
}

/** Runs `teardown` and removes the tree. The lease stays with the caller. */
export async function clearCleanTree(work: Work, { worktree, lease }: CleanTree): Promise<void> {
  const site = requireSite(work.run);
  try {
    if (existsSync(worktree)) {
      // What `setup` started must end even if the command was stopped.
      await runTeardown(work.withSignal(new AbortController().signal), worktree, lease);
    }
  } finally {
    await clearThrowaway(site.repository, worktree, idleCheckoutsOf(work.env, site));
  }
}

interface Preparation extends CleanTree {
  stop: AbortController;
  /** Undefined if it failed. The check then does the same itself, and reports why. */
  checkedOut: Promise<Checkout | undefined>;
  installed: Promise<boolean>;
}

interface Checkout {
  commit: string;
  /** Present if `setup` runs ahead, which it does only when it is known to read nothing else. */
  isInput?: (path: string) => boolean;
}

/** A tree that holds the commit, and the `setup` that is still to run there. */
interface ReadyTree extends CleanTree {
  setup: string[];
}

/**
 * A clean tree that is made while the driver works, for the check that follows. It lives in one runner's memory,
 * so a tree that a kill left on disk is never trusted.
 */
export class SpareTree implements Spare {
  private preparation: Preparation | undefined;

  constructor(
    private readonly jobContext: Pick<JobContext, "desk" | "env">,
    private readonly run: Run,
  ) {}

  /** `work` lends its job's folder for the logs. */
  prepare(work: Work, place: BranchPlace): void {
    const tree = this.preparation ? undefined : this.lease();
    if (!tree) return;

    const stop = new AbortController();
    const own = work.withSignal(stop.signal);
    const checkedOut = checkOut(own, tree, place).catch(() => undefined);
    const installed = checkedOut.then((done) => done?.isInput !== undefined && install(own, tree, place));
    this.preparation = { ...tree, stop, checkedOut, installed: installed.catch(() => false) };
  }

  async take(work: Work, commit: string): Promise<ReadyTree | undefined> {
    const { preparation } = this;
    if (!preparation) return undefined;
    this.preparation = undefined;

    const stop = (): void => preparation.stop.abort();
    work.signal.addEventListener("abort", stop);
    const ready = await advance(work, preparation, commit).catch(() => undefined);
    work.signal.removeEventListener("abort", stop);

    if (!ready) await this.remove(preparation);
    return ready;
  }

  leftover(): CleanTree | undefined {
    return this.run.site && existsSync(this.path()) ? this.lease() : undefined;
  }

  /** Removes a tree that no check took. */
  async discard(): Promise<void> {
    const tree = this.preparation ?? this.leftover();
    this.preparation = undefined;
    if (tree) await this.remove(tree);
  }

  private path(): string {
    return cleanTreePath({ env: this.jobContext.env, run: this.run }, jobId(this.run.id, "spare"));
  }

  private lease(): CleanTree | undefined {
    const worktree = this.path();
    const lease = tryLock(worktreeLockFile(this.jobContext.desk, worktree));
    return lease && { worktree, lease };
  }

  private async remove({
    worktree,
    lease,
    stop,
    installed,
  }: CleanTree & Partial<Preparation>): Promise<void> {
    stop?.abort();
    await installed;
    const site = requireSite(this.run);
    // One that stays is in nobody's way, and `gc` removes it.
    await clearThrowaway(site.repository, worktree, idleCheckoutsOf(this.jobContext.env, site)).catch(
      () => {},
    );
    lease.release();
  }
}

async function checkOut(work: Work, tree: CleanTree, place: BranchPlace): Promise<Checkout> {
  const { repository, setup, folder = "" } = requireSite(work.run);
  const commit = (await branchTip(repository, place.branch)) ?? place.start;
  await checkOutAfresh(work, tree, commit);
  if (setup.length === 0) return { commit };

  const project = await projectFilesAt(repository, commit, folder);
  const inputs = await Promise.all(setup.map((command) => setupInputs(command, project)));
  if (inputs.includes(undefined)) return { commit };

  const globs = inputs.flatMap((each = []) => each.map((glob) => posix.join(folder, glob)));
  const matchers = globs.map((glob) => globMatcher(glob));
  const isInput = (path: string): boolean => matchers.some((matches) => matches(path));
  // An input that is a link stands for some other file, and one that `copy` brings is not there yet.
  const unknown = [...(await trackedLinks(tree.worktree)), ...(await copied(work, tree))];
  return unknown.some(isInput) ? { commit } : { commit, isInput };
}

async function install(
  work: Work,
  { worktree, lease }: CleanTree,
  { checks }: BranchPlace,
): Promise<boolean> {
  const failed = await runSteps(work, "setup", requireSite(work.run).setup, {
    cwd: worktree,
    holds: [lease],
  });
  if (failed || (await trackedEdits(worktree)).length > 0) return false;
  await bringPrebuilt(work, worktree, checks[0] ?? "");
  return true;
}

async function advance(work: Work, preparation: Preparation, commit: string): Promise<ReadyTree | undefined> {
  const { repository, setup } = requireSite(work.run);
  const { worktree, lease } = preparation;
  const done = await preparation.checkedOut;
  if (!done || hasSubmodules(worktree)) return undefined;

  const changed = (await changedFiles(repository, done.commit, commit)).map(({ path }) => path);
  // These decide how other files are checked out.
  if (changed.some((path) => [".gitattributes", ".gitmodules"].includes(basename(path)))) return undefined;

  if (done.isInput) {
    if (changed.some((path) => done.isInput?.(path)) || !(await preparation.installed)) return undefined;
    if (await collideWithInstall(worktree, [...changed, ...(await copied(work, preparation))]))
      return undefined;
  }

  const args = ["checkout", "--quiet", "--force", "--detach", commit, "--"];
  const rewritten = new Set(changed);
  await withWorktreeLock(worktree, async (lock) => {
    const [files] = await Promise.all([filesOfCommit(repository, commit), git(worktree, args, { lock })]);
    await orderTimes(worktree, files, { isRewritten: (path) => rewritten.has(path), lock });
  });
  return { worktree, lease, setup: done.isInput ? [] : setup };
}

function copied(work: Work, { worktree }: CleanTree): Promise<string[]> {
  return findNamedFiles(work, requireSite(work.run), worktree);
}

/** In a fresh clone the install comes after these files, and may replace them. */
async function collideWithInstall(worktree: string, paths: string[]): Promise<boolean> {
  const made = new Set((await untrackedPaths(worktree)).map(withoutSlash));
  const aboveMade = new Set([...made].flatMap(prefixesOf));
  return paths
    .map(withoutSlash)
    .some((path) => aboveMade.has(path) || prefixesOf(path).some((each) => made.has(each)));
}

import { existsSync } from "node:fs";
import { Refusal } from "../../base/refusal.ts";
import { firstFew } from "../../base/wording.ts";
import { namesUnwrittenFile } from "../../ecosystems/diagnose.ts";
import { projectFilesAt } from "../../ecosystems/project-files.ts";
import { type CommittedWork, commitWork } from "../../git/commit.ts";
import { supplyHooks } from "../../git/hooks.ts";
import { markedAsKept } from "../../git/kept-work.ts";
import { isUnfinished, registrationAt } from "../../git/registrations.ts";
import { resolveCommit } from "../../git/repository.ts";
import type { CommitRequest, Messages } from "../../git/stage.ts";
import { restoreFiles } from "../../git/status.ts";
import {
  changeSummaryIn,
  conformMessage,
  otherForms,
  readConvention,
  subjectsOffered,
} from "../../git/subjects.ts";
import { ensureBranchWorktree, removeWorktree } from "../../git/worktrees.ts";
import { idleCheckoutsOf } from "../../process/sandbox/caches.ts";
import { importJobCommitsAndTell } from "../../process/sandbox/private-git-import.ts";
import type { Lock } from "../../store/lock.ts";
import { hookSandbox } from "../programs/confine.ts";
import { worktreeEnvironment } from "../programs/environment.ts";
import { describeExit, describeFailedSetup, runSteps, setupRefusal } from "../programs/shell.ts";
import type { BranchPlace } from "../records/job-schema.ts";
import type { Delivery, LeftOut } from "../records/result.ts";
import { requireSite } from "../records/run.ts";
import type { Work } from "../work.ts";
import { copyFiles, findNamedFiles } from "./copy.ts";
import { foldSecrets, withholdSecrets } from "./delivery.ts";
import { restoreCopies } from "./idle-copies.ts";
import { saveLeftOut } from "./left-out.ts";
import {
  changedAmongMade,
  commitBounds,
  digestsOf,
  editedSince,
  hooksMemo,
  loosePaths,
  type Prepared,
  settleSetup,
  setupMemo,
  trackedEdits,
  untrackedSince,
} from "./prepared.ts";

export async function prepareWorktree(work: Work, place: BranchPlace, lease: Lock): Promise<void> {
  await restoreCopies(place.worktree, work.run.site);
  await setUp(work, place, lease);
  // An agent may commit by itself.
  await bringHooks(work, place.worktree);
}

async function setUp(work: Work, place: BranchPlace, lease: Lock): Promise<void> {
  const site = requireSite(work.run);
  const { worktree, branch, start } = place;
  const idle = idleCheckoutsOf(work.env, site);
  const { keptAt } = await ensureBranchWorktree(site.repository, {
    path: worktree,
    branch,
    startAt: start,
    idle,
  });
  if (keptAt) work.notice(`The files that an earlier clone left here are kept in ${keptAt}.`);
  await takeFromSandbox(work, worktree);
  await settleSetup(worktree, (paths) =>
    work.notice(
      `These count as the output of a setup that was killed, and are not committed: ${firstFew(paths)}.`,
    ),
  );
  if (site.copy.length === 0 && site.setup.length === 0) return;

  const memo = await setupMemo<Prepared>(worktree);
  const earlier = memo.read() ?? { made: [] };
  const recipe = JSON.stringify([site.copy, site.setup]);
  if (earlier.succeeded === recipe) return;

  // Noted before they are copied, so that no kill leaves one to be committed.
  const named = await findNamedFiles(work, site, worktree);
  const made = [...new Set([...earlier.made, ...named])];
  const copied = [...new Set([...(earlier.copied ?? earlier.made), ...named])];
  const known = { copied, written: await changedAmongMade(worktree) };
  memo.write({ ...known, made });
  copyFiles(site, named, worktree);

  const [before, edited] = await Promise.all([untrackedSince(worktree), trackedEdits(worktree)]);
  const takeStock = async (succeeded: boolean): Promise<void> => {
    await takeFromSandbox(work, worktree);
    // An install may rewrite its lockfile, which is no part of the task.
    await restoreFiles(worktree, await editedSince(worktree, edited));

    const all = [...new Set([...made, ...(await untrackedSince(worktree, before))])];
    memo.write({
      ...known,
      made: all,
      digests: digestsOf(worktree, all),
      succeeded: succeeded ? recipe : undefined,
    });
  };
  const failed = await runSteps(work, "setup", site.setup, {
    cwd: worktree,
    holds: [lease],
    beforeEach: (process) => memo.write({ ...known, made, unsettled: { before, edited, process } }),
  }).catch(async (interruption: unknown) => {
    // A person may work here next, and their files must not be taken for the rest of this output.
    await takeStock(false);
    throw interruption;
  });
  await takeStock(!failed);
  if (!failed) return;

  // Work on the branch may be what broke it, or what it installs may be yet to write. The agent can mend those.
  const project = await projectFilesAt(site.repository, start, site.folder);
  if (place.has_work || place.setup_may_fail || namesUnwrittenFile(failed, project))
    work.notice(describeFailedSetup(failed));
  else throw setupRefusal(failed);
}

/** Whether the place's folder is, at this moment, a linked worktree of the repository. */
export async function hasWorktree(repository: string, worktree: string): Promise<boolean> {
  const registration = existsSync(worktree) ? await registrationAt(repository, worktree) : undefined;
  return registration !== undefined && !isUnfinished(registration);
}

function takeFromSandbox(work: Work, worktree: string): Promise<void> {
  return importJobCommitsAndTell(worktree, (notice) => work.notice(notice));
}

/** Gives the folder to take the hooks from, if it is not the one that Git would look in. */
async function bringHooks({ env, run }: Work, worktree: string): Promise<string | undefined> {
  const { checkout, repository } = requireSite(run);
  const { folder, copied } = await supplyHooks(worktree, [checkout, repository], env);
  if (copied.length > 0) {
    const memo = await hooksMemo(worktree);
    memo.write([...new Set([...(memo.read() ?? []), ...copied])]);
  }
  return folder;
}

/** Commits what is loose, if the hooks agree, and keeps a copy of what no commit will hold. */
export async function commitLoose(
  work: Work,
  place: BranchPlace,
  wording: Wording = {},
): Promise<Pick<Delivery, "refusal" | "refused" | "left_out">> {
  const { worktree } = place;
  await takeFromSandbox(work, worktree);
  await requireSettled(worktree);
  await restoreCopies(worktree, work.run.site);
  const hooksFolder = await bringHooks(work, worktree);
  const message = (loose: string[]) => messagesFor(requireSite(work.run).repository, place, loose, wording);
  const sandbox = hookSandbox(work, worktree, hooksFolder);
  const { refusal, refused } = await commitAs(work, place, { message, hooksFolder, sandbox });
  // A hook may have left something in the stash.
  await takeFromSandbox(work, worktree);

  const leak = await foldSecrets(work, place);
  const saved = await saveLeftOut(work.desk, worktree, {
    since: place.start,
    closingWords: wording.closingWords,
  });
  if (saved?.isNews) work.notice(saved.notice);
  return { refusal: refusal ?? leak, refused, left_out: saved?.left_out };
}

/** Commits what would else be lost, past the hooks. It is marked, so they judge it when the work goes on. */
export async function keepLoose(work: Work, place: BranchPlace): Promise<string | undefined> {
  await takeFromSandbox(work, place.worktree);
  await requireSettled(place.worktree);
  const { refusal } = await commitAs(work, place, { message: markedAsKept(place).message, hooks: false });
  await withholdSecrets(work, place);
  return refusal;
}

function requireSettled(worktree: string): Promise<void> {
  return settleSetup(worktree, (paths) => {
    const message = `A setup was killed in ${worktree}, so these may be its output or your work: ${firstFew(paths)}.`;
    throw new Refusal("setup-leftovers", message, {
      hint: "`git add` what is yours there, and delete the rest.",
    });
  });
}

async function commitAs(
  { env, signal, run }: Work,
  { worktree, branch, start }: BranchPlace,
  manner: Pick<CommitRequest, "message" | "hooks" | "hooksFolder" | "sandbox">,
): Promise<CommittedWork> {
  return commitWork(worktree, {
    ...manner,
    ...(await commitBounds(worktree)),
    branch,
    since: start,
    env: await worktreeEnvironment(env, run.site, worktree),
    signal,
  });
}

/** For a worktree that is about to be removed. */
export async function requireKept(work: Work, place: BranchPlace): Promise<undefined> {
  const refusal = await keepLoose(work, place);
  if (refusal === undefined) return;
  throw new Refusal("uncommitted", `The loose work in ${place.worktree} could not be committed: ${refusal}`, {
    hint: "Commit or remove it there, then try again.",
  });
}

/** What the one who did the work had to say. */
interface Wording {
  closingWords?: string;
  /** A person's message, which is tried as it stands. */
  verbatim?: string;
}

/** The message for a commit of `paths`, and those to try if a hook refuses it. */
async function messagesFor(
  repository: string,
  place: BranchPlace,
  paths: string[],
  { closingWords = "", verbatim }: Wording,
): Promise<Messages> {
  const { worktree, start, round_message, has_work } = place;
  const [convention, head] = await Promise.all([
    readConvention(repository, start),
    resolveCommit(worktree, "HEAD"),
  ]);
  // If earlier rounds got nothing committed, this commit holds the whole task.
  const isFirst = head === start && !has_work;
  const text = round_message && !isFirst ? (changeSummaryIn(closingWords) ?? round_message) : place.message;

  const usual = conformMessage(text, convention, paths);
  const message = verbatim?.trim() || usual;
  const others = new Set([
    usual,
    ...subjectsOffered(closingWords),
    ...otherForms(text, convention, paths),
    text,
  ]);
  others.delete(message);
  return { message, otherMessages: [...others] };
}

/** The uncommitted paths of a worktree, which may have been removed. */
export async function looseWorkIn(repository: string, worktree: string | undefined): Promise<string[]> {
  return worktree && (await hasWorktree(repository, worktree)) ? loosePaths(worktree) : [];
}

/**
 * Runs `teardown` in a worktree that is still there, and removes it. The caller holds its lease.
 * Gives what a writer left there that no commit holds.
 */
export async function takeDown(work: Work, worktree: string, lease: Lock): Promise<LeftOut | undefined> {
  const { repository, teardown } = requireSite(work.run);
  const { place } = work.job;
  const isWriters = place?.kind === "branch" && place.worktree === worktree;
  const isThere = (isWriters || teardown.length > 0) && (await hasWorktree(repository, worktree));

  const saved = isThere && isWriters ? await saveLeftOut(work.desk, worktree) : undefined;
  if (saved?.isNews) work.notice(saved.notice);

  if (isThere && teardown.length > 0) {
    await restoreCopies(worktree, work.run.site);
    await runTeardown(work, worktree, lease);
  }
  await removeWorktree(repository, worktree, idleCheckoutsOf(work.env, work.run.site));
  return saved?.left_out;
}

/** A `teardown` that fails is only reported, since the worktree goes all the same. */
export async function runTeardown(work: Work, worktree: string, lease: Lock): Promise<void> {
  const { teardown } = requireSite(work.run);
  const failed = await runSteps(work, "teardown", teardown, { cwd: worktree, holds: [lease] });
  if (failed) work.notice(`The teardown \`${failed.command}\` ${describeExit(failed)}. See ${failed.log}`);
}

import { existsSync } from "node:fs";
import { Refusal } from "../../base/refusal.ts";
import { firstFew, short } from "../../base/wording.ts";
import { isFinished, listTasks } from "../../desk/tasks/task.ts";
import { changedFiles } from "../../git/changes.ts";
import { findKept, keepCommit, reopenKept } from "../../git/kept-work.ts";
import { moveBranch, pointBranch } from "../../git/move-branch.ts";
import { isHalfDone } from "../../git/registrations.ts";
import { branchTip, isAncestor, mergeBase } from "../../git/repository.ts";
import { listWorktrees } from "../../git/worktree-list.ts";
import { deleteBranch } from "../../git/worktrees.ts";
import { readJob } from "../records/job.ts";
import type { BranchPlace, BranchToWrite, Job, JobResult } from "../records/job-schema.ts";
import type { LeftOut } from "../records/result.ts";
import { requireSite } from "../records/run.ts";
import type { Outcome, Work } from "../work.ts";
import { branchAt, inheritedCode } from "../workspaces/code.ts";
import { measureBranch, requireTip } from "../workspaces/delivery.ts";
import { findOccupant, withLease } from "../workspaces/occupancy.ts";
import { loosePaths } from "../workspaces/prepared.ts";
import {
  commitLoose,
  hasWorktree,
  keepLoose,
  prepareWorktree,
  requireKept,
  takeDown,
} from "../workspaces/writer.ts";

/** Removes the worktree of a task that has landed, unless it still holds something. The branch stays. */
export function clearWorktree(work: Work<Job<"clear">>): Promise<Outcome<"clear">> {
  return removeUnless(work, async ({ worktree }) => {
    const loose = await loosePaths(worktree);
    return loose.length > 0 ? `it holds uncommitted work (${firstFew(loose)})` : undefined;
  });
}

/** Commits all that is loose, so that the branch has it, and removes the worktree. */
export function shelveWorktree(work: Work<Job<"shelve">>): Promise<Outcome<"shelve">> {
  return removeUnless(work, (place) => requireKept(work, place));
}

async function removeUnless(
  work: Work<Job<"clear" | "shelve">>,
  reasonToKeep: (place: BranchPlace) => Promise<string | undefined>,
): Promise<{ result: { summary: "kept" | "removed"; left_out?: LeftOut } }> {
  const { repository } = requireSite(work.run);
  const { place } = work.job;
  return withLease(work, place.worktree, async (lease) => {
    if (await hasWorktree(repository, place.worktree)) {
      const reason = (await reasonToKeep(place)) ?? otherUse(work) ?? (await liveAgentIn(work, place));
      if (reason) {
        work.notice(`The worktree ${place.worktree} stays: ${reason}.`);
        return { result: { summary: "kept" } };
      }
    } else if (existsSync(place.worktree) && !(await isHalfDone(repository, place.worktree))) {
      work.notice(`${place.worktree} stays: it is no linked worktree of ${repository}.`);
      return { result: { summary: "kept" } };
    }
    const left_out = await takeDown(work, place.worktree, lease);
    return { result: { summary: "removed", left_out } };
  });
}

function otherUse({ desk, job }: Work): string | undefined {
  const other = listTasks(desk, job.project).rows.find(
    (task) => task.assignee === job.seat && task.id !== job.task && !isFinished(task) && !task.discarded,
  );
  return other && `its seat still has the task ${other.id}`;
}

async function liveAgentIn(
  { context, desk, job }: Work,
  { worktree }: BranchPlace,
): Promise<string | undefined> {
  const agent = job.seat && (await findOccupant(context, desk, { address: job.seat, worktree }));
  return agent ? `${agent} is at work there` : undefined;
}

/** Clears up after a writer whose work goes no further. Its branch stays if it holds work and is not pruned. */
export async function releaseWorktree(work: Work<Job<"release">>): Promise<Outcome<"release">> {
  const { repository } = requireSite(work.run);
  const { place } = work.job;
  const { worktree, branch, start } = place;

  await withLease(work, worktree, async (lease) => {
    if (await hasWorktree(repository, worktree)) await requireKept(work, place);
    await takeDown(work, worktree, lease);
  });

  const tip = await branchTip(repository, branch);
  const hasWork = tip !== undefined && tip !== start;
  const stays = hasWork && !work.job.code?.prune?.includes(branch);
  // First, so that no kill leaves a commit that nothing names.
  const ref = hasWork && !stays ? await keepCommit(repository, tip) : undefined;
  if (hasWork) {
    work.notice(
      `Unfinished work is ${ref ? `in commit ${short(tip)}, kept as ${ref}` : `on branch ${branch}`}.`,
    );
  }
  if (!stays) await deleteBranch(repository, branch);
  return { result: { summary: "removed" } };
}

/** Takes up what a person left on a branch or in its worktree. */
export async function commitLooseWork(work: Work<Job<"commit">>): Promise<Outcome<"commit">> {
  const { repository } = requireSite(work.run);
  const { place } = work.job;
  return withLease(work, place.worktree, async (lease) => {
    const kept = (await branchTip(repository, place.branch)) && (await findKept(repository, place));
    if (kept) {
      await prepareWorktree(work, place, lease);
      await reopenKept(place.worktree, place, work.env);
    }
    const committed = (await hasWorktree(repository, place.worktree))
      ? await commitLoose(work, place, { verbatim: place.given_message })
      : {};
    // Only commits reach the next worker.
    if (kept && committed.refusal !== undefined) await keepLoose(work, place);
    return {
      result: { delivery: { ...(await measureBranch(requireSite(work.run), place)), ...committed } },
    };
  });
}

const NAMED_FILES = 20;

/** Gives the merged code of the jobs it needs one branch, in place of those that they wrote on. */
export async function combineCode(work: Work<Job<"combine">>): Promise<Outcome<"combine">> {
  const { repository } = requireSite(work.run);
  const { job } = work;
  const { code } = job;
  const place = job.place ? job.place : await placeOnNeeds(work, job.code.write);

  if (await hasWorktree(repository, place.worktree)) await advanceWorktree(repository, place);
  else await pointBranch(repository, place.branch, place.start);
  const delivery = await measureBranch(requireSite(work.run), place, code?.start ?? place.start);

  const kept = new Set([place.branch, ...(await listWorktrees(repository)).map(({ branch }) => branch)]);
  for (const branch of code?.prune ?? []) {
    const tip = kept.has(branch) ? undefined : await branchTip(repository, branch);
    if (tip && (await isAncestor(repository, tip, delivery.commit))) await deleteBranch(repository, branch);
  }

  const sources = code?.overlaps ? work.job.needs.map((id) => readJob(work.desk, id)) : [];
  const overlaps = await overlapsAmong(repository, sources);
  if (overlaps) {
    const listed = overlaps.map(({ path, jobs }) => `${path} (${jobs.join(", ")})`);
    work.notice(`The legs overlap, but merged cleanly, in ${firstFew(listed, NAMED_FILES)}.`);
  }
  return { result: { delivery, overlaps } };
}

/** The place is on record before any work, so every attempt has the same. */
async function placeOnNeeds(work: Work, write: BranchToWrite): Promise<BranchPlace> {
  const place = branchAt(work.job, write, await inheritedCode(work));
  work.update((job) => ({ ...job, place }));
  return place;
}

/** A task's own worktree moves forward with its branch. */
async function advanceWorktree(repository: string, { branch, start: to }: BranchPlace): Promise<void> {
  const from = await requireTip(repository, branch);
  if (!(await isAncestor(repository, from, to))) return pointBranch(repository, branch, to);

  const landing = await moveBranch(repository, { branch, from, to, guard: () => {} });
  if (landing.outcome === "moved") return;
  throw new Refusal(
    "branch-in-use",
    landing.outcome === "blocked" ? landing.reason : `${branch} moved meanwhile.`,
    { hint: `Put that in order, then: deskmoot resume` },
  );
}

/** The files that several of these jobs changed side by side. One that built on another overlaps nothing. */
async function overlapsAmong(repository: string, jobs: Job[]): Promise<JobResult<"combine">["overlaps"]> {
  const writers = jobs.flatMap(({ name, result }) =>
    result?.delivery ? [{ name, ...result.delivery }] : [],
  );
  const changed = new Map<string, Set<string>>();
  const pathsOf = async (base: string, commit: string): Promise<Set<string>> => {
    const range = `${base}..${commit}`;
    const paths =
      changed.get(range) ?? new Set((await changedFiles(repository, base, commit)).map(({ path }) => path));
    changed.set(range, paths);
    return paths;
  };

  const authors = new Map<string, Set<string>>();
  for (const [index, one] of writers.entries()) {
    for (const other of writers.slice(index + 1)) {
      const base = await mergeBase(repository, one.commit, other.commit);
      if (base === undefined) continue;

      const theirs = await pathsOf(base, other.commit);
      for (const path of await pathsOf(base, one.commit)) {
        if (theirs.has(path))
          authors.set(path, new Set([...(authors.get(path) ?? []), one.name, other.name]));
      }
    }
  }
  return authors.size > 0 ? [...authors].map(([path, names]) => ({ path, jobs: [...names] })) : undefined;
}

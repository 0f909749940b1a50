import { Refusal } from "../../base/refusal.ts";
import { firstFew } from "../../base/wording.ts";
import { changedFiles } from "../../git/changes.ts";
import { moveBranch, pointBranch } from "../../git/move-branch.ts";
import { branchTip, isAncestor, mergeBase } from "../../git/repository.ts";
import { listWorktrees } from "../../git/worktree-list.ts";
import { deleteBranch } from "../../git/worktrees.ts";
import { readJob } from "../records/job.ts";
import type { Job, JobResult } from "../records/job-schema.ts";
import type { BranchPlace, BranchToWrite } from "../records/place.ts";
import { requireSite } from "../records/run.ts";
import type { Outcome, Work } from "../work.ts";
import { branchAt, inheritedCode } from "../workspaces/code.ts";
import { measureBranch, requireTip } from "../workspaces/delivery.ts";
import { hasWorktree } from "../workspaces/writer.ts";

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

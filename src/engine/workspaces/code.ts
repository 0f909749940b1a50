import { Refusal } from "../../base/refusal.ts";
import { firstFew } from "../../base/wording.ts";
import { findRegistration, objectionTo } from "../../desk/registered-agents.ts";
import { changedFiles } from "../../git/changes.ts";
import { gitLine } from "../../git/git.ts";
import { buildMerge } from "../../git/merge.ts";
import { branchTip, mergeBase } from "../../git/repository.ts";
import { deleteBranch } from "../../git/worktrees.ts";
import { readJob } from "../records/job.ts";
import type { BranchPlace, BranchToWrite, Job, JobResult, Place } from "../records/job-schema.ts";
import { requireSite } from "../records/run.ts";
import type { Work } from "../work.ts";

const NAMED_FILES = 20;

interface Source {
  name: string;
  commit: string;
}

/** One commit that holds the code of all these jobs, if any has code. No branch and no checkout changes. */
async function mergeCodeOf(repository: string, jobs: Job[]): Promise<string | undefined> {
  const [first, ...others] = await independent(repository, sourcesOf(jobs));
  if (!first) return undefined;

  let onto = first.commit;
  for (const [index, source] of others.entries()) {
    const message = `Merge the code of ${source.name}`;
    const merge = await buildMerge(repository, { onto, head: source.commit, message });
    if ("conflicts" in merge) {
      throw await conflict(repository, [first, ...others.slice(0, index)], source, merge.conflicts);
    }
    onto = merge.commit;
  }
  return onto;
}

/** Each commit once, under the name of the job that wrote it rather than one that passed it on. */
function sourcesOf(jobs: Job[]): Source[] {
  const sources = new Map<string, Source>();
  for (const { name, place, result } of jobs) {
    const commit = result?.commit;
    const wrote = result?.delivery && !(place?.kind === "branch" && place.start === commit);
    if (commit && (wrote || !sources.has(commit))) sources.set(commit, { name, commit });
  }
  return [...sources.values()];
}

/** Leaves out those that another already contains. */
async function independent(repository: string, sources: Source[]): Promise<Source[]> {
  if (sources.length < 2) return sources;
  const args = ["merge-base", "--independent", "--end-of-options", ...sources.map(({ commit }) => commit)];
  const tips = new Set((await gitLine(repository, args)).split("\n"));
  return sources.filter(({ commit }) => tips.has(commit));
}

async function conflict(
  repository: string,
  merged: Source[],
  next: Source,
  files: string[],
): Promise<Refusal> {
  const conflicted = new Set(files);
  const rivals: Source[] = [];
  for (const source of merged) {
    const base = await mergeBase(repository, source.commit, next.commit);
    const changes = base === undefined ? [] : await changedFiles(repository, base, source.commit);
    if (changes.some(({ path }) => conflicted.has(path))) rivals.push(source);
  }

  // Git may report a path that neither side has, as when a file and a folder want one name.
  const names = [...(rivals.length > 0 ? rivals : merged), next].map(({ name }) => name);
  const where = files.length > 0 ? ` in ${firstFew(files, NAMED_FILES)}` : "";
  return new Refusal(
    "conflict",
    `The code of ${new Intl.ListFormat("en").format(names)} conflicts${where}.`,
    {
      hint: "Have one of them start from the other, or keep them to different files.",
    },
  );
}

/** Turns a job's `code` into its place. That is on record before any work, so every attempt has the same. */
export async function resolveCode(work: Work): Promise<void> {
  const { code, place } = work.job;
  const isResolved = place !== undefined && place.kind !== "folder";
  if (!code || isResolved || (!work.run.site && !code.write)) return;

  const { repository } = requireSite(work.run);
  const inherited = await inheritedCode(work);

  const writes = mayWrite(work);
  if (!writes) {
    const { agent, name } = work.job;
    work.notice(`As it is registered, ${agent} may only read, so no change of its own is kept from ${name}.`);
  }

  const resolved = placeAt(work.job, inherited, writes);
  if (resolved?.kind === "branch") await requireNewBranch(repository, resolved.branch);
  const rights = code.optional && resolved?.kind === "branch" ? ({ autonomy: "edit" } as const) : {};
  if (resolved) work.update((job) => ({ ...job, ...rights, place: resolved }));
}

/** One commit with the code of the jobs that this one needs, if any has code. */
export function inheritedCode({ desk, run, job }: Work): Promise<string | undefined> {
  const needed = job.needs.map((id) => readJob(desk, id));
  return mergeCodeOf(requireSite(run).repository, needed);
}

/** Where writing is `optional`, it depends on the agent, which a board item has only once it is claimed. */
function mayWrite({ desk, job: { code, agent } }: Work): boolean {
  const registration = code?.optional && agent !== undefined ? findRegistration(desk, agent) : undefined;
  return !registration || !objectionTo(registration, { action: "implement" });
}

/** A job that did not have to write, and did not, leaves no branch. Its worktree is gone by now. */
export async function dropUnusedBranch({ run, job }: Work, result: JobResult): Promise<void> {
  if (job.place?.kind !== "branch" || !wroteNothing(job, result)) return;

  const { repository } = requireSite(run);
  const { branch, start } = job.place;
  if ((await branchTip(repository, branch)) === start) await deleteBranch(repository, branch);
}

function wroteNothing({ code, place }: Job, { delivery }: JobResult): boolean {
  return code?.optional === true && place?.kind === "branch" && delivery?.commit === place.start;
}

/** The result, with the commit that those who need this job will work on. */
export function withCodePassedOn<Result extends JobResult>(job: Job, result: Result): Result {
  const { code, place } = job;
  if (!code) return result;
  if (wroteNothing(job, result) && place?.kind === "branch" && !place.inherited) return result;

  const inherited = place?.kind === "commit" && place.inherited ? place.commit : undefined;
  return { ...result, commit: result.delivery?.commit ?? inherited };
}

function placeAt(job: Job, inherited: string | undefined, writes: boolean): Place | undefined {
  const { code } = job;
  if (code?.write && writes) return branchAt(job, code.write, inherited);

  const commit = inherited ?? code?.start;
  if (commit === undefined) return undefined;
  return { kind: "commit", commit, base: code?.start, inherited: inherited !== undefined };
}

export function branchAt(
  { name, code }: Job,
  write: BranchToWrite,
  inherited: string | undefined,
): BranchPlace {
  const start = inherited ?? code?.start;
  if (start === undefined) {
    throw new Refusal("no-commit", `Neither ${name} nor a job that it needs has a commit to start from.`, {
      hint: "Start the run anew, in a repository that has a commit.",
    });
  }
  return { ...write, kind: "branch", start, ...(code?.optional && { inherited: inherited !== undefined }) };
}

/** A branch that is there already would bring other code than the job's inputs. */
async function requireNewBranch(repository: string, branch: string): Promise<void> {
  if (!(await branchTip(repository, branch))) return;
  throw new Refusal("exists", `${repository} already has a branch ${branch}, which this job did not make.`, {
    hint: `Rename it with \`git branch -m ${branch} <name>\`, then try again.`,
  });
}

import { branchTip } from "../../git/repository.ts";
import { Refusal } from "../../store/refusal.ts";
import type { Work } from "../engine/work.ts";
import { incompleteJob, readJob } from "../records/job.ts";
import type { Job } from "../records/job-schema.ts";
import type { Place } from "../records/place.ts";
import type { JobResult } from "../records/result.ts";
import { requireSite } from "../records/root.ts";
import { mergeCodeOf } from "./fan-in.ts";

/** Turns a job's `code` into its place. That is on record before any work, so every attempt has the same. */
export async function resolveCode(work: Work): Promise<void> {
  const { code, place, needs } = work.job;
  const isResolved = place !== undefined && place.kind !== "folder";
  if (!code || isResolved || (!work.root.site && !code.write)) return;

  const { repository } = requireSite(work.root);
  const needed = needs.map((id) => readJob(work.desk, id));
  const inherited = await mergeCodeOf(repository, needed);

  const resolved = placeAt(work.job, inherited);
  if (resolved?.kind === "branch" && work.job.action !== "combine") {
    await requireNewBranch(repository, resolved.branch);
  }
  if (resolved) work.update((job) => ({ ...job, place: resolved }));
}

/** The result, with the commit that those who need this job will work on. */
export function withCodePassedOn({ code, place }: Job, result: JobResult): JobResult {
  if (!code) return result;
  const inherited = place?.kind === "commit" && place.inherited ? place.commit : undefined;
  return { ...result, commit: result.delivery?.commit ?? inherited };
}

function placeAt({ id, code }: Job, inherited: string | undefined): Place | undefined {
  const commit = inherited ?? code?.start;
  if (code?.write) {
    if (commit === undefined) throw incompleteJob({ id }, "commit to start from");
    return { ...code.write, kind: "branch", start: commit };
  }
  if (commit === undefined) return undefined;
  return { kind: "commit", commit, base: code?.start, inherited: inherited !== undefined };
}

/** A branch that is there already would bring other code than the job's inputs. */
async function requireNewBranch(repository: string, branch: string): Promise<void> {
  if (!(await branchTip(repository, branch))) return;
  throw new Refusal("exists", `${repository} already has a branch ${branch}, which this job did not make.`, {
    hint: `Rename it with \`git branch -m ${branch} <name>\`, then try again.`,
  });
}

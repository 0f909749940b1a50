import { existsSync } from "node:fs";
import { now } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { writeOut } from "../../engine/agent-jobs/prompt.ts";
import { isClaimedByHand } from "../../engine/records/job.ts";
import type { BranchPlace, Job } from "../../engine/records/job-schema.ts";
import { type Delivery, failureFrom } from "../../engine/records/result.ts";
import { requireSite } from "../../engine/records/run.ts";
import { failed, type Work } from "../../engine/work.ts";
import { dropUnusedBranch, resolveCode, withCodePassedOn } from "../../engine/workspaces/code.ts";
import { measureBranch } from "../../engine/workspaces/delivery.ts";
import { withLease } from "../../engine/workspaces/occupancy.ts";
import { commitLoose, prepareWorktree, takeDown } from "../../engine/workspaces/writer.ts";
import { gitLine } from "../../git/git.ts";
import { uncommittedPaths } from "../../git/status.ts";

/** Gives a person or live agent what a worker would give its agent: a worktree, and the whole prompt. */
export async function handOut(work: Work): Promise<string> {
  try {
    await resolveCode(work);
    const { place, prompt = [], reopened } = work.job;
    if (place?.kind === "branch")
      await withLease(work, place.worktree, (lease) => prepareWorktree(work, place, lease));
    return [...(await writeOut(work, prompt)), reopened?.instructions].filter(Boolean).join("\n\n");
  } catch (error) {
    if (work.signal.aborted) {
      work.update((job) => (isClaimedByHand(job) ? { ...job, state: "ready", claimed: undefined } : job));
    } else if (error instanceof Refusal) {
      work.update((job) => (isClaimedByHand(job) ? failed(job, failureFrom(error)) : job));
    }
    throw error;
  }
}

export function requireClaimOf(job: Job, name: string): Job {
  if (isClaimedByHand(job) && job.claimed?.by === name) return job;

  if (job.state !== "running") {
    throw new Refusal("not-claimed", `Job ${job.id} is not claimed: it is ${job.state}.`, {
      hint: "deskmoot board list",
    });
  }
  const holder = isClaimedByHand(job) ? job.claimed?.by : "a worker";
  throw new Refusal("not-yours", `Job ${job.id} is claimed by ${holder}, not by ${name}.`, {
    hint: `To take it over: deskmoot board cancel ${job.id}, then deskmoot board retry ${job.id}`,
  });
}

export interface HandIn {
  by: string;
  answer: string;
  /** The claimer's word that the job needed no change of code. */
  unchanged: boolean;
}

/** Records a claimed job as done, with its code. After a refusal it is still claimed, and nothing is lost. */
export async function handIn(work: Work, { by, answer, unchanged }: HandIn): Promise<void> {
  requireClaimOf(work.job, by);
  await resolveCode(work);

  const finish = (delivery?: Delivery): void =>
    work.update((job) => {
      const result = withCodePassedOn(requireClaimOf(job, by), { answer, delivery });
      return { ...job, state: "done", ended_at: now(), result };
    });

  const { place } = work.job;
  if (place?.kind !== "branch") return finish();

  await withLease(work, place.worktree, async (lease) => {
    if (!existsSync(place.worktree)) await prepareWorktree(work, place, lease);
    const delivery = await commitChanges(work, place);
    const owesCode = !unchanged && !work.job.code?.optional;
    if (delivery.commit === place.start && owesCode) await requireNoStrayWork(work, place);
    finish(delivery);
    await takeDown(work, place.worktree, lease);
    await dropUnusedBranch(work, { delivery });
  });
}

async function commitChanges(work: Work, place: BranchPlace): Promise<Delivery> {
  const { refusal, left_out } = await commitLoose(work, place);
  if (refusal !== undefined) {
    throw new Refusal("uncommitted", `The work in ${place.worktree} could not be committed: ${refusal}`, {
      hint: "Mend that, and repeat the command.",
    });
  }
  return {
    ...(await measureBranch(requireSite(work.run), place, work.job.code?.start ?? place.start)),
    left_out,
  };
}

/** An empty branch beside fresh work elsewhere most likely means that the job was done in the wrong place. */
async function requireNoStrayWork({ run, job }: Work, place: BranchPlace): Promise<void> {
  const { checkout } = requireSite(run);
  const ownBranches = ["HEAD", "--exclude=deskmoot/*", "--branches"];
  const since = `--since=${job.claimed?.at}`;
  const commit = await gitLine(checkout, ["rev-list", "-1", since, ...ownBranches, `^${place.start}`, "--"]);
  if (commit === "" && (await uncommittedPaths(checkout)).length === 0) return;

  const found = commit === "" ? "uncommitted changes" : `the new commit ${commit.slice(0, 10)}`;
  throw new Refusal(
    "no-changes",
    `Nothing has changed on ${place.branch}, but ${checkout} has ${found}, which later jobs would not get.`,
    { hint: `Bring the work into ${place.worktree}, or pass --unchanged if this job needed no code.` },
  );
}

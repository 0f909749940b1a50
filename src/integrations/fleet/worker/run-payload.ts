import { basename } from "node:path";
import { Refusal } from "../../../base/refusal.ts";
import { createProject } from "../../../desk/projects/project.ts";
import type { OpenProject } from "../../../engine/projects/projects.ts";
import { wholeAnswer } from "../../../engine/records/answers.ts";
import { addJob, runIdOf } from "../../../engine/records/job.ts";
import type { JobSpec, Place } from "../../../engine/records/job-schema.ts";
import { failureFrom, type LeftOut } from "../../../engine/records/result.ts";
import { createRun, type Run, requireSite, type Site } from "../../../engine/records/run.ts";
import { execute } from "../../../engine/runner/execute.ts";
import { processFolders } from "../../../engine/runs/control.ts";
import { type JobContext, Work } from "../../../engine/work.ts";
import { withLease } from "../../../engine/workspaces/occupancy.ts";
import { hasWorktree, keepLoose, takeDown } from "../../../engine/workspaces/writer.ts";
import { git } from "../../../git/git.ts";
import { branchTip } from "../../../git/repository.ts";
import { outputTail } from "../../../process/state.ts";
import { LARGE_INPUTS_HINT, LOG_BYTES, type Payload, type Receipt } from "../payload.ts";
import { type Keeper, rescueLeftOut } from "./left-out.ts";
import type { Scratch } from "./scratch.ts";

export type Report = Omit<Receipt, "schema" | "worker" | "returned">;

/** How the job ended, and for a writer the commit where it left its branch. */
export interface Ran {
  report: Report;
  tip?: string;
}

/** Runs an admitted payload, whose commits are in the clone, with the one `execute`. */
export async function runPayload(...given: Parameters<typeof recordAndRun>): Promise<Ran> {
  try {
    return await recordAndRun(...given);
  } catch (error) {
    if (!(error instanceof Refusal) || error.code !== "too-large") throw error;
    // YAML can be longer than the JSON that the runner measured, and it would be so on every worker.
    return { report: failedReport(new Refusal(error.code, error.message, { hint: LARGE_INPUTS_HINT })) };
  }
}

async function recordAndRun(
  jobContext: Omit<JobContext, "desk">,
  scratch: Scratch,
  payload: Payload,
  clone: OpenProject | undefined,
  keeper: Keeper,
): Promise<Ran> {
  const { desk } = scratch;
  const { project, policy, max_cost } = payload;
  const { id, root: _root, ...spec } = payload.job;

  if (project !== undefined)
    createProject(desk, {
      project,
      check: policy.check,
      allow: policy.allow,
      sandbox: clone?.project.sandbox,
    });
  const site = clone && siteOf(payload, clone, scratch);
  const { workflow, task, name: title } = spec;
  const run = createRun(desk, {
    ...{ id: runIdOf(id), flow: "fleet", title, options: {} },
    ...{ workflow, project, task, max_cost, site },
  });
  const place = await placeHere(payload, run, scratch);
  // `execute` holds it to the spec of its action.
  const ready = addJob(desk, run, { ...spec, key: id.slice(run.id.length + 1), place } as JobSpec);

  const here = { ...jobContext, desk };
  const work = new Work(here, run, await execute(here, run, ready));
  // Before the job goes back, since another worker may then begin it.
  if (jobContext.signal.aborted) await scratch.endProcesses();
  jobContext.signal.throwIfAborted();

  const { tip, left_out } = await secureBranch(work);
  const report = reportOf(work);
  return { report: { ...report, ...rescueLeftOut(desk, keeper, { ...report, left_out }) }, tip };
}

function siteOf({ policy }: Payload, { project, repository }: OpenProject, scratch: Scratch): Site {
  const { folder, copy, setup, teardown } = policy;
  const folders = {
    repository: project.repository,
    checkout: repository.checkout,
    worktrees: scratch.worktrees,
  };
  return { ...folders, folder, copy, setup, teardown };
}

/** A writer gets branches of the delivery's own, so the clone's are never moved. */
async function placeHere({ job, code }: Payload, run: Run, scratch: Scratch): Promise<Place | undefined> {
  const { place } = job;
  if (place?.kind !== "branch") return place;

  const { branch, target } = scratch;
  const input = [
    `create refs/heads/${branch} ${code?.head ?? place.start}\n`,
    `create refs/heads/${target} ${code?.target ?? place.start}\n`,
  ].join("");
  await git(requireSite(run).repository, ["update-ref", "--stdin"], { input });
  return { ...place, branch, target, remote: undefined, worktree: scratch.worktree };
}

/** The worktree is about to go, so even what a failed writer left loose is kept, for the hooks to judge later. */
async function secureBranch(work: Work): Promise<{ tip?: string; left_out?: LeftOut }> {
  const { place, state, result } = work.job;
  if (place?.kind !== "branch") return {};

  const { repository } = requireSite(work.run);
  return withLease(work, place.worktree, async (lease) => {
    const isLoose = state !== "done" || result?.delivery?.refusal !== undefined;
    if (isLoose && (await hasWorktree(repository, place.worktree))) {
      const refusal = await keepLoose(work, place);
      if (refusal !== undefined) work.notice(`Its loose work could not be committed: ${refusal}`);
    }
    const tip = await branchTip(repository, place.branch);
    const left_out = await takeDown(work, place.worktree, lease);
    return { tip, left_out: left_out ?? result?.delivery?.left_out };
  });
}

function reportOf(work: Work): Report {
  const { desk, job } = work;
  const logs = processFolders(desk, job.id).map((folder) => {
    const tail = (stream: "stdout" | "stderr"): string => outputTail(folder, stream, LOG_BYTES);
    return [basename(folder), { stdout: tail("stdout"), stderr: tail("stderr") }] as const;
  });
  return {
    ...endOf(work),
    attempts: job.attempts,
    logs: Object.fromEntries(logs),
    notices: job.notices ?? [],
  };
}

function endOf({ desk, job }: Work): Pick<Report, "result" | "failure"> {
  const { result, failure } = job;
  if (!result) return { failure: failure ?? { kind: job.state, message: `The job was ${job.state}.` } };
  if (result.whole_bytes === undefined) return { result };

  try {
    return { result: { ...result, answer: wholeAnswer(desk, job) } };
  } catch (error) {
    if (error instanceof Refusal) return { failure: failureFrom(error) };
    throw error;
  }
}

export function failedReport(refusal: Refusal): Report {
  return { failure: failureFrom(refusal), attempts: [], logs: {}, notices: [] };
}

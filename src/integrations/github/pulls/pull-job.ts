import type { Obstacle } from "../../../desk/gate/obstacle.ts";
import { applyTaskChange, type RunOnTask } from "../../../desk/tasks/changes.ts";
import type { TaskPullRequest } from "../../../desk/tasks/schema.ts";
import type { Job } from "../../../engine/records/job-schema.ts";
import { incompleteRun, requireSite, requireTask } from "../../../engine/records/run.ts";
import type { Work } from "../../../engine/work.ts";
import type { Landing } from "../../../features/landing/actions.ts";
import type { TaskRunOptions } from "../../../features/tasks/flow/run-options.ts";
import { taskRunOptionsOf } from "../../../features/tasks/flow/run-options.ts";
import { fetchBranch } from "../../../git/remote.ts";
import { isAncestor, resolveCommit } from "../../../git/repository.ts";
import { openGitHub } from "../api/client.ts";
import type { GitHub, PullSummary } from "../api/types.ts";
import { recordPullRequest } from "./record.ts";
import { fetchTarget } from "./start.ts";

/** All that a job needs to act on a task's pull request. */
export interface PullJob {
  work: Work<Job<"publish" | "merge-pull">>;
  run: RunOnTask;
  options: TaskRunOptions;
  landing: Landing;
  repository: string;
  remote: string;
  github: GitHub;
}

/** Something that passes by itself, so that another look is worth it. */
export type Wait = { wait: Obstacle };

export async function openPullJob(work: PullJob["work"]): Promise<PullJob> {
  const { run, job, env, signal } = work;
  const options = taskRunOptionsOf(run);
  const remote = options?.place.remote;
  if (!options || remote === undefined) throw incompleteRun(run, "remote for a pull request");

  const { repository } = requireSite(run);
  const note = (text: string): void => work.activity(text);
  const github = await openGitHub({
    repository,
    remote,
    settings: options.landing?.github,
    env,
    signal,
    note,
  });
  return { work, run: requireTask(run), options, landing: job.landing, repository, remote, github };
}

export function fetchBase({ repository, remote, landing, work }: PullJob): Promise<string> {
  return fetchTarget(repository, remote, landing.target, { env: work.env, signal: work.signal });
}

export function fetchHead({ repository, remote, landing, work }: PullJob): Promise<string | undefined> {
  return fetchBranch(repository, { remote, branch: landing.branch }, { env: work.env, signal: work.signal });
}

/** Whether the pull request ended at an ancestor of our head, as when a merge just beat a push. */
export async function endedEarlier(
  { repository, landing }: PullJob,
  { head }: PullSummary,
): Promise<boolean> {
  if (head.commit === landing.head || !(await resolveCommit(repository, head.commit))) return false;
  return isAncestor(repository, head.commit, landing.head);
}

/** In the action and not in the flow, so that a cancel cannot leave a merged task unfinished. */
export function finishMerged(
  { work, run }: PullJob,
  pull: TaskPullRequest,
  commit: string,
): { result: { landing: "moved"; commit: string } } {
  applyTaskChange(work.desk, run, { kind: "landed", target: pull.base, commit });
  recordPullRequest(work.desk, run, { ...pull, state: "merged" });
  return { result: { landing: "moved", commit } };
}

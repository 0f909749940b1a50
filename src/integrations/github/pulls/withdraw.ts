import type { Task } from "../../../desk/tasks/task.ts";
import type { Context } from "../../../engine/context.ts";
import { listJobs } from "../../../engine/records/job.ts";
import { jobsOf } from "../../../engine/records/job-schema.ts";
import { type Run, requireSite } from "../../../engine/records/run.ts";
import { taskRunOptionsOf } from "../../../features/tasks/flow/run-options.ts";
import type { Store } from "../../../store/store.ts";
import { openGitHub } from "../api/client.ts";
import type { GitHub } from "../api/types.ts";

const LEAVING_MS = 30_000;

/** GitHub's queue would merge the work of a cancelled run all the same. `warn` hears if it may, or has. */
export async function withdrawFromQueue(
  desk: Store,
  run: Run,
  { pull_request: recorded }: Task,
  { env, warn }: Pick<Context, "env" | "warn">,
): Promise<void> {
  if (recorded?.state !== "open" || !mayHaveQueued(desk, run)) return;

  const { number, url, remote } = recorded;
  try {
    const github = await openGitHub({
      repository: requireSite(run).repository,
      remote,
      settings: taskRunOptionsOf(run)?.landing?.github,
      env,
      signal: AbortSignal.timeout(LEAVING_MS),
    });
    await dequeue(github, number);
    if ((await github.getPull(number, { settle: false })).state === "merged")
      warn(`GitHub has already merged pull request #${number}: ${url}`);
  } catch (error) {
    warn(
      `Pull request #${number} could not be withdrawn. ${(error as Error).message} If it is in GitHub's merge queue, it will still land, so remove it there: ${url}`,
    );
  }
}

/** A job that has a result has left the queue, unless its time ran out there. */
function mayHaveQueued(desk: Store, run: Run): boolean {
  const job = jobsOf("merge-pull", listJobs(desk, run.id).rows).at(-1);
  // A run that only lands takes over the place of the run before it.
  if (!job) return taskRunOptionsOf(run)?.delivery !== undefined;
  if (!job.result) return true;
  return "obstacle" in job.result && job.result.obstacle.code === "pull-queued";
}

async function dequeue(github: GitHub, number: number): Promise<void> {
  const isQueued = async (): Promise<boolean> => (await github.queue(number))?.isQueued ?? false;
  if (!(await isQueued())) return;

  try {
    await github.dequeue(await github.getPull(number, { settle: false }));
  } catch (error) {
    // A live runner and the command that cancels it both try.
    if (await isQueued()) throw error;
  }
}

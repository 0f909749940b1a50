import { statusOf } from "./failures.ts";
import { checkRun, type Sent } from "./plain.ts";
import type { Connection } from "./transport.ts";
import type { CommitCheck } from "./types.ts";

type Run = Sent["check-run"];
type Commit = { owner: string; repo: string; per_page: number; ref: string };

/**
 * GitHub lists the latest run of each check suite, but a workflow that starts again for one commit, as when
 * its pull request is edited, gets a new suite. The old one's red or cancelled runs would stay for good.
 */
export async function latestCheckRuns(octokit: Connection, commit: Commit): Promise<CommitCheck[]> {
  const runs = await octokit.paginate("GET /repos/{owner}/{repo}/commits/{ref}/check-runs", commit);
  const failed = runs.filter((run) => checkRun(run).state === "failure");
  const repeatsOf = (run: Run): Run[] =>
    runs.filter(
      (other) => other.name === run.name && suiteOf(other) > suiteOf(run) && other.conclusion !== "skipped",
    );
  if (!failed.some((run) => repeatsOf(run).length > 0)) return runs.map(checkRun);

  // Two workflows may well each have a job named `test`.
  const triggers = await triggersBySuite(octokit, commit);
  const replaced = failed.filter((run) => {
    const trigger = triggers.get(suiteOf(run));
    return trigger !== undefined && repeatsOf(run).some((other) => triggers.get(suiteOf(other)) === trigger);
  });
  return runs.filter((run) => !replaced.includes(run)).map(checkRun);
}

function suiteOf(run: Run): number {
  return Number(run.check_suite?.id ?? 0);
}

/** The workflow and the event behind each suite. Empty where the token may not read Actions. */
async function triggersBySuite(octokit: Connection, { ref, ...pages }: Commit): Promise<Map<number, string>> {
  try {
    const runs = await octokit.paginate("GET /repos/{owner}/{repo}/actions/runs", {
      ...pages,
      head_sha: ref,
    });
    return new Map(runs.map((run) => [Number(run.check_suite_id), `${run.workflow_id} ${run.event}`]));
  } catch (error) {
    if (statusOf(error) === 403 || statusOf(error) === 404) return new Map();
    throw error;
  }
}

import { stripVTControlCharacters } from "node:util";
import { mask } from "../../../base/secrets/mask.ts";
import { checkRun, type Schemas, UNREADABLE, workflowRun } from "./answers.ts";
import { unlessWithheld } from "./errors.ts";
import type { GitHubConnection } from "./transport.ts";
import type { CommitCheck } from "./types.ts";

const MOST_ANNOTATIONS = 20;

/** Actions calls these jobs failed, though no code was at fault. */
const RUNNER_FAULTS = [
  /job was not (started because|acquired by runner)/i,
  /lost communication with the server/i,
  /runner has received a shutdown signal/i,
  /encountered an (internal )?error (while|when) running your job/i,
];

const KEPT_CHARACTERS = 1_000_000;
const TOLD_CHARACTERS = 6000;
const DOWNLOAD_DEADLINE_MS = 60_000;

type CheckRun = Schemas["check-run"];
type WorkflowRun = Schemas["workflow-run"];
type Repository = { owner: string; repo: string; per_page: number };

/** A commit's check runs, and its workflow runs, since a job has no check run until its turn comes. */
export async function latestCheckRuns(
  octokit: GitHubConnection,
  { ref, ...pages }: Repository & { ref: string },
): Promise<CommitCheck[]> {
  // Workflows come first, so that one which has finished is never seen without all of its jobs.
  const listed = await unlessWithheld(
    octokit.paginate("GET /repos/{owner}/{repo}/actions/runs", { ...pages, head_sha: ref }),
  );
  const runs = await octokit.paginate("GET /repos/{owner}/{repo}/commits/{ref}/check-runs", {
    ...pages,
    ref,
  });
  // An old Enterprise Server ignores the filter.
  const workflows = listed?.filter(({ head_sha }) => head_sha === ref) ?? [];

  const checks: CommitCheck[] = [];
  for (const run of runs) {
    const workflow = workflows.find((each) => suiteOfWorkflow(each) === suiteOf(run));
    if (workflow && isReplaced(run, repeatsOf(workflow, workflows), runs)) continue;

    const check = asJobOf(workflow, run);
    checks.push(check.state === "failure" ? await annotated(octokit, pages, run, check) : check);
  }

  for (const workflow of workflows) {
    const check = workflowRun(workflow);
    const isRepeated = repeatsOf(workflow, workflows).some(({ conclusion }) => conclusion !== "skipped");
    if (check.state !== "pending" && isRepeated) continue;

    const jobs = runs.filter((run) => suiteOf(run) === suiteOfWorkflow(workflow));
    const hasRedJob = jobs.some((job) => checkRun(job).state === "failure");
    if (check.state === "failure" && !hasRedJob) checks.push({ ...check, state: "halted" });
    else if (await awaitsApproval(octokit, pages, workflow)) {
      checks.push({ ...check, state: "halted", summary: "a deployment waits for approval" });
    } else if (check.state !== "failure") checks.push(check);
  }

  const isBlind = listed === undefined && checks.some(({ job }) => job !== undefined);
  return isBlind ? [...checks, UNREADABLE] : checks;
}

function suiteOf(run: CheckRun): number {
  return Number(run.check_suite?.id ?? 0);
}

function suiteOfWorkflow(workflow: WorkflowRun): number {
  return Number(workflow.check_suite_id);
}

/** A workflow that starts again for one commit, as when its pull request is edited, gets a new suite. */
function repeatsOf(workflow: WorkflowRun, all: WorkflowRun[]): WorkflowRun[] {
  return all.filter(
    (other) =>
      other.workflow_id === workflow.workflow_id &&
      other.event === workflow.event &&
      suiteOfWorkflow(other) > suiteOfWorkflow(workflow),
  );
}

/** The red or cancelled runs of an old suite would otherwise stay for good. */
function isReplaced(run: CheckRun, repeats: WorkflowRun[], runs: CheckRun[]): boolean {
  const { state } = checkRun(run);
  if (state === "success" || state === "pending") return false;

  return repeats.some((repeat) => {
    if (repeat.status !== "completed") return true;
    const again = runs.find((other) => suiteOf(other) === suiteOfWorkflow(repeat) && other.name === run.name);
    // A matrix that is cancelled before it is expanded leaves a name that no later job has.
    return again ? again.conclusion !== "skipped" : state === "halted" && repeat.conclusion !== "skipped";
  });
}

function asJobOf(workflow: WorkflowRun | undefined, run: CheckRun): CommitCheck {
  const check = checkRun(run);
  if (!workflow || check.state === "success") return check;

  const { workflow: path, event } = workflowRun(workflow);
  const job = { ...check, job: Number(run.id), workflow: path, event };
  if (workflow.status === "completed") {
    // A job that sums up the others fails when they are cancelled.
    return workflow.conclusion === "cancelled" ? { ...job, state: "halted", summary: "cancelled" } : job;
  }
  if (run.status === "waiting") return { ...job, state: "expected" };

  const isOfEarlierAttempt =
    (workflow.run_attempt ?? 1) > 1 && (run.completed_at ?? "") <= (workflow.run_started_at ?? "");
  return isOfEarlierAttempt || check.state === "halted" ? { ...job, state: "pending" } : job;
}

/** Actions leaves a check's summary empty, and says what failed in annotations. */
async function annotated(
  octokit: GitHubConnection,
  pages: Repository,
  run: CheckRun,
  check: CommitCheck,
): Promise<CommitCheck> {
  const route = "GET /repos/{owner}/{repo}/check-runs/{check_run_id}/annotations";
  const all =
    (await unlessWithheld(octokit.paginate(route, { ...pages, check_run_id: Number(run.id) }))) ?? [];
  const failures = all.filter(({ annotation_level }) => annotation_level === "failure");

  // What Actions itself has to say is filed under `.github`.
  const fault = failures.find(
    ({ path, message }) => path === ".github" && RUNNER_FAULTS.some((words) => words.test(message ?? "")),
  );
  if (fault) return { ...check, state: "halted", summary: fault.message ?? "" };

  const lines = (failures.length > 0 ? failures : all)
    .slice(0, MOST_ANNOTATIONS)
    .map(({ path, start_line, title, message }) =>
      [path !== ".github" && `${path}:${start_line}`, title, message].filter(Boolean).join(": "),
    );
  return { ...check, summary: [check.summary, ...lines].filter(Boolean).join("\n") };
}

/** A run also waits for an environment's timer, which needs nobody. */
async function awaitsApproval(
  octokit: GitHubConnection,
  pages: Repository,
  workflow: WorkflowRun,
): Promise<boolean> {
  if (workflow.status !== "waiting") return false;

  const route = "GET /repos/{owner}/{repo}/actions/runs/{run_id}/pending_deployments";
  const asked = octokit.request(route, { owner: pages.owner, repo: pages.repo, run_id: Number(workflow.id) });
  return (await unlessWithheld(asked))?.data.some(({ reviewers }) => reviewers.length > 0) ?? false;
}

/** The end of an Actions job's log. Empty if it has expired or cannot be had, since the annotations still tell. */
export async function jobLog(
  octokit: GitHubConnection,
  job: { owner: string; repo: string; job_id: number },
  signal: AbortSignal | undefined,
): Promise<string> {
  try {
    const route = "GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs";
    const { headers, data } = await octokit.request(route, { ...job, request: { redirect: "manual" } });
    return tellingEnd(headers.location ? await downloadEnd(headers.location, signal) : String(data));
  } catch {
    signal?.throwIfAborted();
    return "";
  }
}

/** The address is signed and on another host, so no token goes with it. A log can be larger than the memory. */
async function downloadEnd(url: string, signal: AbortSignal | undefined): Promise<string> {
  const late = new AbortController();
  const deadline = setTimeout(() => late.abort(), DOWNLOAD_DEADLINE_MS);
  try {
    const response = await fetch(url, {
      signal: AbortSignal.any([late.signal, ...(signal ? [signal] : [])]),
    });
    if (!response.ok || !response.body) return "";

    let end = "";
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      end = (end + text).slice(-KEPT_CHARACTERS);
    }
    return end;
  } finally {
    clearTimeout(deadline);
  }
}

/** What leads up to the last error. The steps that clean up after it can fill pages. */
function tellingEnd(log: string): string {
  const lines = stripVTControlCharacters(log)
    .split(/\r?\n/)
    .map((line) => line.replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/, ""));
  const lastError = lines.findLastIndex((line) => line.startsWith("##[error]"));
  const told = lastError < 0 ? lines : lines.slice(0, lastError + 1);

  // Masked before it is cut, as half a secret would not be recognised.
  const text = mask(told.join("\n")).trim();
  return text.length > TOLD_CHARACTERS ? text.slice(-TOLD_CHARACTERS).replace(/^.*\n/, "") : text;
}

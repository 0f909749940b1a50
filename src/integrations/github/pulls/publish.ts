import { homedir, tmpdir } from "node:os";
import { now } from "../../../base/names.ts";
import { Refusal } from "../../../base/refusal.ts";
import { refuseAtFirst } from "../../../desk/gate/obstacle.ts";
import { describeEvidence, evidenceFor } from "../../../desk/tasks/evidence.ts";
import { readReviews } from "../../../desk/tasks/reviews.ts";
import type { TaskPullRequest } from "../../../desk/tasks/schema.ts";
import { readTask, taskName } from "../../../desk/tasks/task.ts";
import { readJobs } from "../../../engine/records/job.ts";
import type { Job } from "../../../engine/records/job-schema.ts";
import { listRuns, requireSite } from "../../../engine/records/run.ts";
import type { Outcome, Work } from "../../../engine/work.ts";
import { readGateFor } from "../../../features/landing/read-gate.ts";
import { verdictsOf } from "../../../features/run/report.ts";
import { closingNotesOf } from "../../../features/tasks/flow/closing-notes.ts";
import { pushBranch } from "../../../git/remote.ts";
import { isAncestor } from "../../../git/repository.ts";
import type { PullSummary } from "../api/types.ts";
import { describeProof, pullTitle, withProof } from "../flow/text.ts";
import { endedEarlier, fetchBase, fetchHead, finishMerged, openPullJob, type PullJob } from "./pull-job.ts";
import { recordPullRequest } from "./record.ts";

/** Pushes a commit that has passed, and opens or updates the one pull request of its branch. */
export async function publish(work: Work<Job<"publish">>): Promise<Outcome<"publish">> {
  const job = await openPullJob(work);
  const { run, landing, repository, remote, github } = job;
  const { branch, head } = landing;

  const known = readTask(work.desk, run.project, run.id).pull_request;
  const earlier = known?.repository === github.repository && known.branch === branch ? known : undefined;
  const found = await github.findPull(branch, "all");
  const ended = found && found.state !== "open" && (await takeEnding(job, found, earlier));
  if (ended) return ended;

  // A pull request is where a changed check, or work whose review was left to others, gets looked at.
  const leavesReview = job.options.claim.run.skip_native_review_fanout;
  const onlyBarMerge = leavesReview ? ["check-changed", "unreviewed"] : ["check-changed"];
  refuseAtFirst((await readGateFor(work, null)).filter(({ code }) => !onlyBarMerge.includes(code)));

  const connection = { env: work.env, signal: work.signal };
  if ((await pushBranch(repository, { remote, branch, commit: head }, connection)) === "overtaken") {
    return overtaken(job, earlier);
  }

  const pull = await describe(job, found?.state === "open" ? found : undefined, earlier);
  recordPullRequest(work.desk, run, recordOf(job, pull, earlier));
  return { result: { summary: pull.url } };
}

/** An outcome if the pull request ended without us. Otherwise it is history, and a new one follows. */
async function takeEnding(
  job: PullJob,
  pull: PullSummary,
  earlier: TaskPullRequest | undefined,
): Promise<Outcome<"publish"> | undefined> {
  const { work, run, landing } = job;
  const isKnown = earlier?.number === pull.number;
  const isOfHead = pull.head.commit === landing.head || (isKnown && earlier.head === landing.head);

  if (pull.mergeCommit && isOfHead && !(await endedEarlier(job, pull))) {
    await fetchBase(job);
    const merged = { ...recordOf(job, pull, earlier), base: pull.base.branch };
    return finishMerged(job, merged, pull.mergeCommit);
  }
  if (!isKnown || earlier.state !== "open") return undefined;

  recordPullRequest(work.desk, run, { ...earlier, state: pull.state });
  if (pull.state === "merged") return undefined;
  const message = `Pull request #${pull.number} was closed without a merge.`;
  return { result: { obstacle: { code: "pull-closed", message, hint: pull.url } } };
}

/** Commits on top of what we published are taken in. A branch that only shares the name is left alone. */
async function overtaken(job: PullJob, earlier: TaskPullRequest | undefined): Promise<Outcome<"publish">> {
  const { repository, remote, landing } = job;
  const theirs = await fetchHead(job);
  const isOurs = theirs && (earlier || (await isAncestor(repository, landing.head, theirs)));

  const message = `${landing.branch} on ${remote} holds commits that the task's branch lacks.`;
  if (isOurs) return { result: { obstacle: { code: "pull-moved", message, hint: "" }, onto: theirs } };
  throw new Refusal("branch-taken", `${message} Nothing was pushed.`, {
    hint: "Rename or delete that branch there, or merge it into the task's branch.",
  });
}

async function describe(
  job: PullJob,
  open: PullSummary | undefined,
  earlier: TaskPullRequest | undefined,
): Promise<PullSummary> {
  const { github, landing, options } = job;
  const folders = localFolders(job);
  const proof = proofOf(job, folders);

  const title = pullTitle(options.brief.title, folders);
  const pull =
    open ?? (await github.createPull({ head: landing.branch, base: landing.target, title, body: proof }));

  const body = withProof(pull.body, proof);
  const base = earlier && earlier.base !== landing.target ? landing.target : undefined;
  return body === pull.body && !base ? pull : github.updatePull(pull.number, { body, base });
}

function proofOf({ work, run, landing, options }: PullJob, folders: string[]): string {
  const { head, check_changes } = landing;
  const task = readTask(work.desk, run.project, run.id);
  const reviews = readReviews(work.desk, run.project, run.id).filter((each) => each.delivery_head === head);
  const runs = listRuns(work.desk).rows.filter(
    (each) => each.project === run.project && each.task === run.id,
  );
  const jobs = [...new Set([...runs.map(({ id }) => id), work.run.id])].flatMap((id) =>
    readJobs(work.desk, id),
  );
  const evidence = evidenceFor(task, head);

  return describeProof(
    {
      task: taskName(task),
      commit: head,
      goal: options.brief.body,
      criteria: options.brief.criteria,
      checks: task.checks?.filter(({ commit }) => commit === head) ?? [],
      reviews: verdictsOf(reviews),
      accepted: task.accepted?.commit === head ? task.accepted : undefined,
      check_changes,
      evidence: evidence && describeEvidence(evidence),
      ...closingNotesOf(jobs),
    },
    folders,
  );
}

function localFolders({ work, options }: PullJob): string[] {
  const { repository, checkout, worktrees } = requireSite(work.run);
  const home = work.env.HOME ?? homedir();
  return [options.place.worktree, worktrees, checkout, repository, work.desk.root, home, tmpdir()];
}

function recordOf(job: PullJob, pull: PullSummary, earlier: TaskPullRequest | undefined): TaskPullRequest {
  const { work, github, remote, landing } = job;
  const same = earlier?.number === pull.number ? earlier : undefined;
  return {
    ...same,
    repository: github.repository,
    number: pull.number,
    url: pull.url,
    remote,
    branch: landing.branch,
    base: landing.target,
    head: landing.head,
    pushed_at: (same?.head === landing.head && same.pushed_at) || now(),
    state: "open",
    workflow: work.run.workflow ?? same?.workflow,
  };
}

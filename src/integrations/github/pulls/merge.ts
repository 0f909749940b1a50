import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../../base/refusal.ts";
import { mask } from "../../../base/secrets/mask.ts";
import { parseDuration } from "../../../base/time.ts";
import { short } from "../../../base/wording.ts";
import type { Obstacle } from "../../../desk/gate/obstacle.ts";
import { refuseAtFirst } from "../../../desk/gate/obstacle.ts";
import type { TaskPullRequest } from "../../../desk/tasks/schema.ts";
import { readTask } from "../../../desk/tasks/task.ts";
import { readJob } from "../../../engine/records/job.ts";
import type { Job } from "../../../engine/records/job-schema.ts";
import { readRun, requireTask } from "../../../engine/records/run.ts";
import type { Outcome, Work } from "../../../engine/work.ts";
import { readGateFor } from "../../../features/landing/read-gate.ts";
import { closeToSteering, owesHearing } from "../../../features/tasks/steering.ts";
import { withBranchLock } from "../../../git/locks.ts";
import { buildMerge } from "../../../git/merge.ts";
import { isAncestor, resolveCommit, treeOf } from "../../../git/repository.ts";
import type { MergeMethod, MergeResult, Pull } from "../api/types.ts";
import { isReviewBot, requestsIn } from "../flow/remarks.ts";
import type { Readiness } from "./evidence.ts";
import { describeFailures, readPullEvidence } from "./evidence.ts";
import { QueueEntry } from "./merge-queue.ts";
import type { PullJob, Wait } from "./pull-job.ts";
import { endedEarlier, fetchBase, fetchHead, finishMerged, openPullJob } from "./pull-job.ts";
import { notePullRequest, recordPullRequest } from "./record.ts";
import { heardFindings, readWatchHistory } from "./watch-history.ts";
import { withdrawFromQueue } from "./withdraw.ts";

const FIRST_POLL_MS = 500;
const LONGEST_POLL_MS = 15_000;

const WRONG_METHOD = /not allowed|not enabled|merge commits/i;

/** One look at a pull request. */
type Seen = Readiness & { pull: Pull; recorded: TaskPullRequest };

/** Waits for GitHub's checks, and has it merge the pull request if the gate opens. */
export async function mergePull(work: Work<Job<"merge-pull">>): Promise<Outcome<"merge-pull">> {
  try {
    return await waitAndMerge(work);
  } catch (error) {
    // After Ctrl-C the run is still open, and `resume` goes on waiting.
    if (readRun(work.desk, work.run.id).end || readJob(work.desk, work.job.id).state === "cancelled")
      await leaveQueue(work);
    throw error;
  }
}

function leaveQueue(work: Work<Job<"merge-pull">>): Promise<void> {
  const { desk, run, env } = work;
  const { project, id } = requireTask(run);
  return withdrawFromQueue(desk, run, readTask(desk, project, id), {
    env,
    warn: (text) => work.notice(text),
  });
}

/** The pull request keeps its place, or a queue that is slower than the timeout would never merge it. */
function timedOut(obstacle: Obstacle, runId: string): Obstacle {
  if (obstacle.code !== "pull-queued") return obstacle;
  const message = `${obstacle.message} It can still land, unless you run: deskmoot resume ${runId} abort`;
  return { ...obstacle, message };
}

async function waitAndMerge(work: Work<Job<"merge-pull">>): Promise<Outcome<"merge-pull">> {
  const job = await openPullJob(work);
  const { run, repository, remote, landing, options } = job;
  const pull = readTask(work.desk, run.project, run.id).pull_request;
  if (!pull) {
    throw new Refusal("invalid-record", `Task ${run.project}/${run.id} names no pull request.`, {
      hint: `deskmoot run --task ${run.project}/${run.id} --pr`,
    });
  }

  const giveUpAt = Date.now() + parseDuration(options.timeout);
  const entry = new QueueEntry(job);
  for (let pause = FIRST_POLL_MS, wasBlocked = false; ; pause = Math.min(pause * 1.5, LONGEST_POLL_MS)) {
    // Held from the look to the merge, but not while waiting, so slow checks hold up no other pull request.
    const step = await withBranchLock(repository, `${remote}:${landing.target}`, () =>
      look(job, pull, entry),
    );

    // GitHub still says `blocked` for a moment after the last required check has passed.
    const isBlocked =
      "result" in step && "obstacle" in step.result && step.result.obstacle.code === "pull-approval";
    if ("result" in step && (!isBlocked || wasBlocked)) return step;
    wasBlocked = isBlocked;

    if ("wait" in step) {
      if (Date.now() >= giveUpAt) return { result: { obstacle: timedOut(step.wait, run.runId) } };
      work.activity(step.wait.message);
    }
    await sleep(pause, undefined, { signal: work.signal });
  }
}

async function look(
  job: PullJob,
  recorded: TaskPullRequest,
  entry: QueueEntry,
): Promise<Outcome<"merge-pull"> | Wait> {
  const { work, run, github, repository, options } = job;
  const { number, url, workflow: label } = recorded;

  const pull = await github.getPull(number, { settle: false });
  if (pull.mergeCommit && !(await endedEarlier(job, pull))) {
    await fetchBase(job);
    return finishMerged(job, { ...recorded, base: pull.base.branch }, pull.mergeCommit);
  }
  if (pull.state !== "open") recordPullRequest(work.desk, run, { ...recorded, state: pull.state });

  const source = { github, repository, bots: options.landing?.github?.review_bots };
  const evidence = await readPullEvidence(source, recorded, pull);
  const seen = { ...evidence, pull, recorded };
  const found = await readGateFor(work, evidence);
  const isGreen = found.every(({ code }) => code === "pull-approval");
  const isSteered = found.length === 0 ? !closeToSteering(work) : owesHearing(work);
  const findings = isGreen && !isSteered ? await unheardFindings(job, pull) : undefined;

  if (seen.queue?.isQueued && pull.state === "open") {
    if (!findings && !isSteered && found.every(({ code }) => code === "pull-pending"))
      return entry.stay(pull, seen.queue);
    // The queue knows nothing of our gate and would merge all the same. It also locks the branch against a mend.
    await github.dequeue(pull);
    entry.forget();
  }

  if (isSteered) {
    return {
      result: { obstacle: { code: "pull-steered", message: "The driver has new instructions.", hint: url } },
    };
  }
  refuseAtFirst(found.filter(({ code }) => !code.startsWith("pull-")));
  if (findings) return findings;
  if (isGreen) notePullRequest(work.desk, { label, number, url, transition: "ready" });
  if (found[0]) return explain(job, found[0], seen);
  return (seen.queue && (await entry.ending(pull, seen.queue))) ?? mergeIfProven(job, seen, entry);
}

/** Adds what the driver would need. GitHub's view lags behind a push, so Git has the last word on commits. */
async function explain(
  job: PullJob,
  obstacle: Obstacle,
  { pull, checks }: Seen,
): Promise<Outcome<"merge-pull"> | Wait> {
  const { repository, landing } = job;
  const lagging = {
    wait: {
      ...obstacle,
      code: "pull-pending",
      message: `GitHub is still updating pull request #${pull.number}.`,
    },
  };

  switch (obstacle.code) {
    case "pull-pending":
      return { wait: obstacle };
    case "pull-moved":
    case "pull-conflict":
    case "pull-behind": {
      const onto = await (obstacle.code === "pull-moved" ? fetchHead(job) : fetchBase(job));
      const isNew = onto !== undefined && !(await isAncestor(repository, onto, landing.head));
      return isNew ? { result: { obstacle, onto } } : lagging;
    }
    case "pull-red": {
      const red = checks.filter(({ state }) => state === "failure");
      return { result: { obstacle, output: await describeFailures(job.github, red) } };
    }
    default:
      return { result: { obstacle } };
  }
}

/** Merges if the tree that would result has passed the checks, and otherwise gives that merge to be checked. */
async function mergeIfProven(
  job: PullJob,
  seen: Seen,
  entry: QueueEntry,
): Promise<Outcome<"merge-pull"> | Wait> {
  const { pull, queue } = seen;
  const { repository, landing } = job;
  const { head, message, merged, target } = landing;

  const onto = await fetchBase(job);
  const built = await buildMerge(repository, { onto, head, message });
  if ("conflicts" in built) {
    const reason = `The branch conflicts with ${target} in ${built.conflicts.join(", ")}.`;
    return { result: { obstacle: { code: "pull-conflict", message: reason, hint: pull.url }, onto } };
  }

  const passed = await Promise.all([head, merged?.commit ?? head].map((each) => treeOf(repository, each)));
  // Behind a busy queue the base never rests, and the queue checks the final merge itself.
  const isProven = passed.includes(built.tree) || (queue !== undefined && merged !== undefined);
  if (!isProven) return { result: { landing: "stale", onto, ...built } };

  const answer = queue ? await job.github.enqueue(pull, head) : await mergeDirectly(job, seen);
  if (answer.outcome === "queued") return entry.stay(pull, queue);
  if (answer.outcome === "merged") return conclude(job, seen.recorded, answer.commit, built.tree);

  const reason = `GitHub does not merge pull request #${pull.number}: ${answer.reason}`;
  const obstacle = { code: "pull-refused", message: reason, hint: pull.url };
  const passes = answer.outcome !== "not-mergeable" || /base branch was modified/i.test(answer.reason);
  return passes ? { wait: obstacle } : { result: { obstacle } };
}

/** By the project's method, or else by the first that GitHub allows. Branch protection shows its say only by refusing. */
async function mergeDirectly(
  { github, landing, options, run }: PullJob,
  { pull, rules }: Seen,
): Promise<MergeResult> {
  const [title, ...rest] = landing.message.split("\n");
  const request = {
    commit: landing.head,
    title,
    message: rest.join("\n").trim(),
    stacked: pull.stackBase !== undefined,
  };

  const wanted: MergeMethod | undefined = options.landing?.merge;
  const allowed = (await github.mergeMethods()).filter((method) => rules.methods.includes(method));
  let reason = `It allows ${allowed.join(" and ") || "no method"} there.`;
  for (const method of allowed.filter((each) => each === (wanted ?? each))) {
    const answer = await github.merge(pull.number, { ...request, method });
    if (answer.outcome !== "not-mergeable" || !WRONG_METHOD.test(answer.reason)) return answer;
    reason = answer.reason;
  }

  const remedy = wanted
    ? `Allow ${wanted} on GitHub, or take merge out of project.yaml`
    : "Allow a merge method on GitHub";
  throw new Refusal("merge-method", `GitHub does not merge pull request #${pull.number}: ${reason}`, {
    hint: `${remedy}, and run: deskmoot task land ${run.project}/${run.id}`,
  });
}

async function conclude(
  job: PullJob,
  pull: TaskPullRequest,
  commit: string,
  tree: string,
): Promise<Outcome<"merge-pull">> {
  const { work, repository, landing } = job;
  const outcome = finishMerged(job, pull, commit);

  // GitHub can pin the head but not the base, which another machine may have moved in the last moment.
  await fetchBase(job).catch(() => undefined);
  if ((await resolveCommit(repository, commit)) && (await treeOf(repository, commit)) !== tree) {
    work.notice(`${landing.target} moved while GitHub merged, so ${short(commit)} itself was not checked.`);
  }
  return outcome;
}

/** What the project's review bots have found and no driver has heard, from a run or from `watch`. */
async function unheardFindings(
  { work, run, github, options }: PullJob,
  pull: Pull,
): Promise<Outcome<"merge-pull"> | undefined> {
  const bots = options.landing?.github?.review_bots;
  if (!bots?.length) return undefined;

  const heard = [...readWatchHistory(work.desk, run).causes, ...heardFindings(work.desk, run)];
  const comments = await github.reviewComments(pull.number);
  const found = requestsIn(await github.reviews(pull.number), comments, bots).filter(
    ({ author, cause }) => isReviewBot(author, bots) && !heard.includes(cause),
  );
  if (found.length === 0) return undefined;

  const authors = [...new Set(found.map(({ author }) => author))].join(", ");
  const message = `Pull request #${pull.number} has findings by ${authors}.`;
  return {
    result: {
      obstacle: { code: "pull-findings", message, hint: pull.url },
      output: mask(found.map(({ text }) => text).join("\n\n")),
      findings: found.map(({ cause }) => cause),
    },
  };
}

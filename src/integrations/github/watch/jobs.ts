// What the jobs of the flow `watch` do.
import { digest } from "../../../base/names.ts";
import { Refusal } from "../../../base/refusal.ts";
import { cut } from "../../../base/wording.ts";
import { applyTaskChange } from "../../../desk/tasks/changes.ts";
import { isFinished, type Task, taskName, updateTask } from "../../../desk/tasks/task.ts";
import type { Context } from "../../../engine/context.ts";
import { runIdOf } from "../../../engine/records/job.ts";
import type { Job } from "../../../engine/records/job-schema.ts";
import { findRun, type Run, readRun, runExists } from "../../../engine/records/run.ts";
import { driveRun } from "../../../engine/runner/drive-run.ts";
import { cancelRun, runState } from "../../../engine/runs/control.ts";
import { isAtWork, isHalted, lastRunOf } from "../../../engine/runs/state.ts";
import type { Outcome, Work } from "../../../engine/work.ts";
import { inVacantWorktree } from "../../../engine/workspaces/occupancy.ts";
import { startOrchestra } from "../../../features/delegation/start.ts";
import { resumeNamedRun } from "../../../features/resume/resume-run.ts";
import { planTaskRun } from "../../../features/run/plan-run.ts";
import { replaceRun } from "../../../features/run/start.ts";
import { followBranch } from "../../../git/move-branch.ts";
import type { Pull } from "../api/types.ts";
import { OWN_MARK } from "../flow/remarks.ts";
import type { ResumeComment } from "../flow/schemas.ts";
import { inert } from "../flow/text.ts";
import { notePullRequest, recordPullRequest } from "../pulls/record.ts";
import { publishes, type Watcher } from "./look.ts";

export const OUTDATED = "step-outdated";

/** GitHub's clock and ours may differ by this much. */
const CLOCK_SLACK_MS = 60_000;
const LONGEST_QUOTE = 4000;

/** One task and its pull request, as they were just read. */
interface Followed extends Watcher {
  task: Task;
  pull: Pull;
  /** The step was decided at an earlier look, by a watcher that did not see it through. */
  isLeftover: boolean;
}

export interface StepContext extends Context {
  followed: Followed;
}

/** Only the watcher runs these jobs. `work.desk` holds its records, and the Desk is the one given here. */
function followedBy({ context }: Work): Followed {
  return (context as StepContext).followed;
}

/** A leftover step that has had no effect is dropped, since a new look may decide otherwise. */
function requireFresh(followed: Followed): Followed {
  if (!followed.isLeftover) return followed;
  throw new Refusal(OUTDATED, "The watcher stopped before it took this step.", { hint: "deskmoot watch" });
}

/** Begins a run in a process of its own, which outlives `watch`. */
export async function startRun(work: Work<Job<"start-run">>): Promise<Outcome<"start-run">> {
  const { context, desk, open, task, pull } = followedBy(work);
  const { purpose, feedback, roundsLeft } = work.job.step;
  const runId = `run-${digest(work.job.id, 8)}`;
  if (runExists(desk, runId)) return { result: { runId } };
  requireFresh(followedBy(work));

  const flags = task.run ? {} : { target: pull.base.branch };
  // The merge is a run of its own, so that what people say meanwhile is heard first.
  const request = { runId, open, task, flags, feedback, merge: purpose === "merge" };
  const { spec } = await planTaskRun(desk, request, context);

  const options = {
    ...spec.options,
    ...(roundsLeft > 0 ? { rounds: roundsLeft } : { begin: "land" as const }),
    skips_review: task.run?.skip_native_review_fanout,
  };
  try {
    const held = await inVacantWorktree(context, desk, request, options, () =>
      replaceRun(context, desk, task, { ...spec, options }),
    );
    await driveRun(context, desk, held, { detach: true });
  } catch (error) {
    // A run that is on record has its feedback. The next look resumes it, and tells what keeps it from going on.
    if (!(error instanceof Refusal && runExists(desk, runId))) throw error;
  }
  return { result: { runId } };
}

export async function startReview(work: Work<Job<"start-review">>): Promise<Outcome<"start-review">> {
  const { context, task } = requireFresh(followedBy(work));
  const workflow = task.pull_request?.workflow;
  const given = { agent: work.job.reviewer, action: "review", task, workflow, detach: true } as const;
  return { result: { runId: (await startOrchestra(given, context)).root } };
}

export async function resumeRun(work: Work<Job<"resume-run">>): Promise<Outcome<"resume-run">> {
  const followed = followedBy(work);
  const { desk, task, onFleet } = followed;
  const { step, lastRun } = work.job;
  const wasReopened = (): boolean => !!lastRun && findRun(desk, lastRun.id)?.ended_at !== lastRun.ended_at;

  if (followed.isLeftover && lastRun && wasReopened())
    return { result: { runId: lastRun.id, effect: "reopened" } };
  requireFresh(followed);

  try {
    const isAsked = step.kind === "resume";
    const run = isAsked ? runMeant(followed, lastRunOf(desk, task), step.comment) : readRun(desk, step.runId);
    const verb = isAsked ? step.comment.wish.verb : step.kind === "outage" ? "retry" : undefined;
    const text = isAsked ? step.comment.wish.text : undefined;

    const hasPassed = run.end !== undefined && !isHalted(run);
    if (isAsked && hasPassed && verb !== "abort" && text === undefined) {
      return { result: { runId: run.id, effect: "rounds" } };
    }

    await onFleet((context) => resumeNamedRun(context, desk, run, { verb, text, detach: true }));
    return { result: { runId: run.id, effect: wasReopened() ? "reopened" : "none" } };
  } catch (error) {
    if (!(error instanceof Refusal) || work.signal.aborted) throw error;
    return { result: { refused: error.message, hint: error.hint } };
  }
}

/**
 * Write access to one repository gives no say over the Desk's other runs.
 * A reply quotes only a refusal's message, so the next step is part of it.
 */
function runMeant({ desk, task }: Followed, run: Run | undefined, { wish, createdAt }: ResumeComment): Run {
  const name = taskName(task);
  if (!run) {
    throw new Refusal(
      "not-found",
      `Task ${name} has never been run. Start it with: deskmoot run --task ${name}`,
    );
  }
  if (wish.run !== undefined && runIdOf(wish.run) !== run.id) {
    throw new Refusal(
      "not-found",
      `This pull request's run is ${run.id}, not ${wish.run}. Leave the id out.`,
    );
  }
  if (wish.verb !== "abort" && isAtWork(runState(desk, run))) {
    throw new Refusal("running", `Run ${run.id} is under way. Comment again once it has stopped.`);
  }
  if (Date.parse(createdAt) + CLOCK_SLACK_MS < Date.parse(run.ended_at ?? run.created_at)) {
    throw new Refusal(
      "outdated",
      `Run ${run.id} has moved on since that comment was written. Comment again.`,
    );
  }
  return run;
}

/** Puts the local branch at the pull request's head, which has been fetched. */
export async function followHead(work: Work<Job<"follow-head">>): Promise<Outcome<"follow-head">> {
  const { open, pull } = requireFresh(followedBy(work));
  const { branch, commit } = pull.head;
  await followBranch(open.project.repository, { branch, from: work.job.from, to: commit });
  return { result: { branch, commit } };
}

export async function noteReady(work: Work<Job<"note-ready">>): Promise<Outcome<"note-ready">> {
  const { desk, task, pull } = requireFresh(followedBy(work));
  const label = task.pull_request?.workflow;
  notePullRequest(desk, { label, number: pull.number, url: pull.url, transition: "ready" });
  return { result: {} };
}

/** The pull request's state is saved last, so after a kill the next look ends it again. */
export async function endPull(work: Work<Job<"end-pull">>): Promise<Outcome<"end-pull">> {
  const { desk, task, pull } = requireFresh(followedBy(work));
  const { state, hadPassed } = work.job.step;

  if (state === "merged") {
    const run = lastRunOf(desk, task);
    if (run && (!run.end || run.end.outcome === "paused")) {
      await cancelRun(desk, run.id, `Pull request #${pull.number} was merged on GitHub.`);
    }
    if (!hadPassed) updateTask(desk, task.project, task.id, (current) => mergedPastGate(current, pull.url));

    const landed = { target: pull.base.branch, commit: pull.mergeCommit ?? pull.head.commit };
    applyTaskChange(desk, { ...task, runId: run?.id ?? "" }, { kind: "landed", ...landed });
  }

  if (task.pull_request) recordPullRequest(desk, task, { ...task.pull_request, state });
  return { result: {} };
}

/** A merge on GitHub ends the task even where the gate was shut, but its proof must not claim otherwise. */
function mergedPastGate(task: Task, url: string): Task {
  if (isFinished(task)) return task;

  const proof = `Merged on GitHub without passing Deskmoot's gate: ${url}`;
  const done_when = task.done_when.map((criterion) => ({
    ...criterion,
    proof: criterion.proof ? `${criterion.proof}\n${proof}` : proof,
  }));
  return { ...task, done_when, status: "done", blocker: undefined };
}

/** Posts only where `--pr` or the policy allows it. A mark in the comment lets a repeat find it posted. */
export async function reply(work: Work<Job<"reply">>): Promise<Outcome<"reply">> {
  const { context, desk, open, github, task, pull, isLeftover } = followedBy(work);
  if (!publishes(open.project, task)) return { result: {} };

  const { sentence, quote = "", mark = `<!-- reply ${digest(work.job.id, 16)} -->` } = work.job.reply;
  const mayBePosted = isLeftover || work.job.reply.mark !== undefined;
  if (mayBePosted && (await github.comments(pull.number)).some(({ body }) => body.includes(mark))) {
    return { result: {} };
  }

  const folders = [open.project.worktree_root, open.project.repository, desk.root, context.env.HOME ?? ""];
  const asCode = cut(inert(quote, folders), LONGEST_QUOTE).replace(/^/gm, "    ");
  try {
    await github.postComment(pull.number, `${OWN_MARK}\n${mark}\n\n${sentence}\n\n${asCode}`.trimEnd());
  } catch (error) {
    // A reply that GitHub refuses is dropped, so that it does not hold up the pull request.
    if (!(error instanceof Refusal) || work.signal.aborted) throw error;
    context.warn(`No reply was posted on #${pull.number}: ${error.message}`);
  }
  return { result: {} };
}

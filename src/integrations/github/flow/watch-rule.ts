import { digest } from "../../../base/names.ts";
import { haltedAmong } from "../../../desk/gate/pull-gate.ts";
import type { End } from "../../../engine/records/run.ts";
import type { RunState } from "../../../engine/runs/control.ts";
import { isAtWork, isHalted } from "../../../engine/runs/state.ts";
import type { Comment, CommitCheck, Pull, Review, ReviewComment } from "../api/types.ts";
import { isReviewBot, type Remark, requestsIn, resumeCommentsIn } from "./remarks.ts";
import type { ResumeComment, WatchStep } from "./schemas.ts";
import type { WatchHistory } from "./watch.ts";

/** The task, as far as the rule needs it. */
export interface TaskView {
  /** Of its last run. */
  state: RunState | undefined;
  /** It is blocked or discarded. */
  isHeld: boolean;
  /** `--pr` or the project's policy lets Deskmoot push and post. */
  publishes: boolean;
  merge: boolean;
  roundsLeft: number;
  tip: string | undefined;
  /** The local branch, against the pull request's head. */
  branch: "same" | "behind" | "ahead" | "diverged";
  /** The gate is open for `tip`. */
  passes: boolean;
  /** Deskmoot pushed the head itself. */
  isOwnHead: boolean;
}

export interface PullView {
  pull: Pull;
  checks: CommitCheck[];
  reviews: Review[];
  reviewComments: ReviewComment[];
  comments: Comment[];
  /** Those with write access, among the authors of what is not yet handled. */
  writers: string[];
  /** The review bots that the project names. They give findings, but resume no run. */
  bots?: string[] | undefined;
  /** It is in the merge queue, which locks its branch. */
  isQueued?: boolean | undefined;
}

/** The run that the watcher set going last, or the task's run if nobody has answered it in time. */
export interface RunView {
  id: string;
  state: RunState;
  end: End | undefined;
  isExpired: boolean;
  holdsTask: boolean;
  metOutage: boolean;
}

/** The logs of the `red` checks are still to be added to the feedback. */
export type Decision = Exclude<WatchStep, { kind: "run" }> | RunDecision;
type RunDecision = Extract<WatchStep, { kind: "run" }> & { red?: CommitCheck[] };

const MOST_RETRIES = 3;

/** What GitHub still waits for in the other states is nothing that a run can bring about. */
const WORTH_A_MERGE = ["clean", "unstable", "has_hooks", "behind", "dirty"];

/** The next thing to do about a pull request. Once it is done, ask again. */
export function nextStep(task: TaskView, handled: ReadonlySet<string>, seen: PullView): Decision | undefined {
  const { pull } = seen;
  if (pull.fork) return undefined;
  if (pull.state !== "open") {
    const hadPassed = task.passes && task.branch === "same";
    return isAtWork(task.state) ? undefined : { kind: "ended", state: pull.state, hadPassed };
  }

  const { resumes, requests } = unhandledRemarks(seen, handled);
  const strangers = [...resumes, ...requests.filter(({ author }) => !isReviewBot(author, seen.bots))].filter(
    ({ author }) => !seen.writers.includes(author),
  );
  if (strangers.length > 0) return ignore(strangers);
  if (resumes[0]) return { kind: "resume", comment: resumes[0] };

  // A new run would take the place of one that a person has stopped or has yet to answer.
  const isStopped = task.isHeld || task.state === "paused" || task.state === "interrupted";
  if (isStopped || isAtWork(task.state) || seen.isQueued) return undefined;

  const once = (step: Decision & { causes: string[] }): Decision | undefined =>
    step.causes.some((cause) => !handled.has(cause)) ? step : undefined;
  const head = pull.head.commit;
  const run = { kind: "run", roundsLeft: task.roundsLeft, merge: task.merge } as const;

  if (task.branch === "behind") return { kind: "fetch", from: task.tip };
  if (task.branch === "diverged") {
    const reason = `${pull.head.branch} has new commits both here and on GitHub. Merge the two in its worktree.`;
    return once({ kind: "stuck", causes: [`diverged ${head}`], reason });
  }

  const isCurrent = task.branch === "same";
  const causeOf = ({ name }: CommitCheck): string => `check ${head} ${name}`;
  const red = seen.checks.filter(
    (check) => isCurrent && check.state === "failure" && !handled.has(causeOf(check)),
  );
  const feedback = [
    ...requests,
    ...red.map((check) => ({
      cause: causeOf(check),
      text: `The check ${JSON.stringify(check.name)} failed on GitHub.`,
    })),
  ];
  const isUnproven = isCurrent && !task.passes && !task.isOwnHead;
  const unproven = isUnproven ? [`commit ${head}`] : [];

  if (feedback.length > 0 && task.roundsLeft > 0) {
    const causes = [...feedback.map(({ cause }) => cause), ...unproven];
    const said = [`Feedback on pull request #${pull.number}.`, ...feedback.map(({ text }) => text)];
    return { ...run, purpose: "feedback", causes, feedback: said.join("\n\n"), red };
  }

  const verify = once({ ...run, purpose: "verify", causes: unproven });
  if (verify) return verify;
  if (feedback.length > 0) {
    const reason =
      "The task's rounds are spent, so new feedback waits. `/deskmoot resume retry` grants them anew.";
    return once({ kind: "stuck", causes: [`rounds ${head}`], reason });
  }
  if (!task.passes) return undefined;

  if (!isCurrent) {
    const isDue = task.publishes && task.state === "done";
    return isDue ? once({ ...run, purpose: "publish", causes: [`publish ${task.tip}`] }) : undefined;
  }

  const halted = haltedAmong(seen.checks);
  if (halted && !seen.checks.some(({ state }) => state === "pending" || state === "failure")) {
    const reason = `These checks need a person or a rerun: ${halted}.`;
    return once({ kind: "stuck", causes: [`halted ${head} ${digest(halted, 8)}`], reason });
  }
  if (seen.checks.some(({ state }) => state !== "success")) return undefined;

  const ready = seen.checks.length > 0 ? once({ kind: "ready", causes: [`ready ${head}`] }) : undefined;
  return (
    ready ??
    (mayMerge(task, pull) ? once({ ...run, purpose: "merge", causes: [mergeCause(seen)] }) : undefined)
  );
}

export function unhandledRemarks(
  { comments, reviews, reviewComments, bots }: Omit<PullView, "writers">,
  handled: ReadonlySet<string>,
): { resumes: ResumeComment[]; requests: Remark[] } {
  const isNew = ({ cause }: Pick<Remark, "cause">): boolean => !handled.has(cause);
  return {
    resumes: resumeCommentsIn(comments).filter(isNew),
    requests: requestsIn(reviews, reviewComments, bots).filter(isNew),
  };
}

function ignore(remarks: Omit<Remark, "text">[]): Decision {
  const authors = [...new Set(remarks.map(({ author }) => author))].join(", ");
  const reason = `Passed over ${authors}, for want of write access.`;
  return { kind: "ignore", causes: remarks.map(({ cause }) => cause), reason };
}

function mayMerge({ merge, publishes, state }: TaskView, { draft, mergeState }: Pull): boolean {
  return merge && publishes && state !== "failed" && !draft && WORTH_A_MERGE.includes(mergeState);
}

/** A merge that did not come about is tried again only when something that bears on it has changed. */
function mergeCause({ pull, checks, reviews }: PullView): string {
  const circumstances = [pull.mergeState, pull.base, checks, reviews.map(({ id, state }) => [id, state])];
  return `merge ${pull.head.commit} ${digest(JSON.stringify(circumstances), 8)}`;
}

/** While someone is at work in the worktree no run can take the task, but each reviewer can read its branch. */
export function reviewSteps(reviewers: string[], { head }: Pull, handled: ReadonlySet<string>): WatchStep[] {
  return [...new Set(reviewers)].flatMap((reviewer) => {
    const cause = `visit ${head.commit} ${reviewer}`;
    return handled.has(cause) ? [] : { kind: "review", reviewer, causes: [cause] };
  });
}

/** Tells how a run has ended, or takes it up again after a kill or an outage. */
export function stepForRun({ causes }: WatchHistory, run: RunView | undefined): WatchStep | undefined {
  if (!run) return undefined;

  const { id: runId, end, holdsTask } = run;
  if (run.isExpired) return { kind: "expired", runId };
  if (run.state === "interrupted") return { kind: "interrupted", runId };
  if (!end) return undefined;

  const retries = causes.filter((cause) => cause === `outage ${runId}`).length;
  if (holdsTask && run.metOutage && retries < MOST_RETRIES) return { kind: "outage", runId };

  const { outcome, reason = "", needs_answer } = end;
  const command = `/deskmoot resume ${needs_answer ? "answer <your answer>" : "retry [instructions]"}`;
  return { kind: "tell", runId, outcome, reason, command: holdsTask && isHalted(run) ? command : undefined };
}

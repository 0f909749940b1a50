import { digest } from "../../../base/names.ts";
import { haltedAmong } from "../../../desk/gate/pull-gate.ts";
import type { RunState } from "../../../engine/control.ts";
import { isAtWork } from "../../../engine/runs/state.ts";
import type { Comment, CommitCheck, Pull, Review, ReviewComment } from "../api/types.ts";
import { isReviewBot, type ResumeComment, resumeCommentsIn, type Remark, requestsIn } from "./remarks.ts";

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
  /** The review bots that the project names. They give findings, but no orders. */
  bots?: string[] | undefined;
  /** It is in the merge queue, which locks its branch. */
  isQueued?: boolean | undefined;
}

export type Purpose = "feedback" | "verify" | "publish" | "merge";

export type Decision =
  | { kind: "ended"; state: "merged" | "closed"; hadPassed: boolean }
  | { kind: "ready"; causes: string[] }
  | { kind: "ignore" | "stuck"; causes: string[]; reason: string }
  | { kind: "resume"; order: ResumeComment }
  | { kind: "fetch" }
  | { kind: "run"; purpose: Purpose; causes: string[]; feedback?: string; red?: CommitCheck[] };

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

  const { orders, requests } = unhandledRemarks(seen, handled);
  const strangers = [...orders, ...requests.filter(({ author }) => !isReviewBot(author, seen.bots))].filter(
    ({ author }) => !seen.writers.includes(author),
  );
  if (strangers.length > 0) return ignore(strangers);
  if (orders[0]) return { kind: "resume", order: orders[0] };

  // A new run would take the place of one that a person has stopped or has yet to answer.
  const isStopped = task.isHeld || task.state === "paused" || task.state === "interrupted";
  if (isStopped || isAtWork(task.state) || seen.isQueued) return undefined;

  const once = (step: Decision & { causes: string[] }): Decision | undefined =>
    step.causes.some((cause) => !handled.has(cause)) ? step : undefined;
  const head = pull.head.commit;

  if (task.branch === "behind") return { kind: "fetch" };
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
    return { kind: "run", purpose: "feedback", causes, feedback: said.join("\n\n"), red };
  }

  const verify = once({ kind: "run", purpose: "verify", causes: unproven });
  if (verify) return verify;
  if (feedback.length > 0) {
    const reason =
      "The task's rounds are spent, so new feedback waits. `/deskmoot resume retry` grants them anew.";
    return once({ kind: "stuck", causes: [`rounds ${head}`], reason });
  }
  if (!task.passes) return undefined;

  if (!isCurrent) {
    const isDue = task.publishes && task.state === "done";
    return isDue ? once({ kind: "run", purpose: "publish", causes: [`publish ${task.tip}`] }) : undefined;
  }

  const halted = haltedAmong(seen.checks);
  if (halted && !seen.checks.some(({ state }) => state === "pending" || state === "failure")) {
    const reason = `These checks need a person or a rerun: ${halted}.`;
    return once({ kind: "stuck", causes: [`halted ${head} ${digest(halted, 8)}`], reason });
  }
  if (seen.checks.some(({ state }) => state !== "success")) return undefined;

  const ready = seen.checks.length > 0 ? once({ kind: "ready", causes: [`ready ${head}`] }) : undefined;
  return ready ?? (mayMerge(task, pull) ? once(merge(seen)) : undefined);
}

export function unhandledRemarks(
  { comments, reviews, reviewComments, bots }: Omit<PullView, "writers">,
  handled: ReadonlySet<string>,
): { orders: ResumeComment[]; requests: Remark[] } {
  const isNew = ({ cause }: Remark): boolean => !handled.has(cause);
  return {
    orders: resumeCommentsIn(comments).filter(isNew),
    requests: requestsIn(reviews, reviewComments, bots).filter(isNew),
  };
}

function ignore(remarks: Remark[]): Decision {
  const authors = [...new Set(remarks.map(({ author }) => author))].join(", ");
  const reason = `Passed over ${authors}, for want of write access.`;
  return { kind: "ignore", causes: remarks.map(({ cause }) => cause), reason };
}

function mayMerge({ merge, publishes, state }: TaskView, { draft, mergeState }: Pull): boolean {
  return merge && publishes && state !== "failed" && !draft && WORTH_A_MERGE.includes(mergeState);
}

/** A merge that did not come about is tried again only when something that bears on it has changed. */
function merge({ pull, checks, reviews }: PullView): Decision & { causes: string[] } {
  const circumstances = [pull.mergeState, pull.base, checks, reviews.map(({ id, state }) => [id, state])];
  const cause = `merge ${pull.head.commit} ${digest(JSON.stringify(circumstances), 8)}`;
  return { kind: "run", purpose: "merge", causes: [cause] };
}

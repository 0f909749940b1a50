import { Refusal } from "../store/refusal.ts";
import type { ReviewAttempt } from "./reviews.ts";
import type { Seat } from "./seat.ts";
import { isFinished, type Task, taskName } from "./task.ts";
import { unblockCommand } from "./task-rules.ts";

/** What a task's branch holds, and what its policy asks of it. */
export interface Candidate {
  head: string;
  checks: string[];
  /** Each must approve. With none named, any one approval is enough. */
  reviewers: string[];
  /** How the branch changes the checks themselves. */
  check_changes: string[];
}

export interface Evidence {
  task: Task;
  reviews: ReviewAttempt[];
  /** The assignee's. */
  seat: Seat | undefined;
}

export interface Obstacle {
  code: string;
  message: string;
  hint: string;
}

/** All that keeps a commit from landing, the gravest first. */
export function obstacles(candidate: Candidate, evidence: Evidence): Obstacle[] {
  const { task } = evidence;
  const accepted = task.accepted?.commit === candidate.head;
  const found = [
    ...standing(evidence),
    ...unproven(candidate, task),
    ...(accepted ? [] : [...unapproved(candidate, evidence), ...changedChecks(candidate, task)]),
  ];
  if (found.length > 0 || accepted || task.status === "review") return found;

  const message = `The status of ${taskName(task)} is ${task.status}, not review.`;
  return [{ code: "wrong-status", message, hint: runAgain(task) }];
}

export function refuseAtFirst([obstacle]: Obstacle[]): void {
  if (obstacle) throw new Refusal(obstacle.code, obstacle.message, { hint: obstacle.hint });
}

export function acceptCommand(task: Pick<Task, "project" | "id">): string {
  return `deskmoot task land ${task.project} ${task.id} --accept "<reason>"`;
}

export function short(commit: string): string {
  return commit.slice(0, 7);
}

function standing({ task, seat }: Evidence): Obstacle[] {
  const name = taskName(task);
  const open = `deskmoot task open ${task.project} ${task.id}`;

  if (isFinished(task)) return [{ code: "finished", message: `Task ${name} is ${task.status}.`, hint: open }];
  if (task.discarded)
    return [{ code: "discarded", message: `Task ${name} was discarded.`, hint: runAgain(task) }];
  if (seat?.retired)
    return [{ code: "retired", message: `${seat.address}, the seat of ${name}, is retired.`, hint: open }];
  if (task.blocker)
    return [
      { code: "blocked", message: `Task ${name} is blocked: ${task.blocker}`, hint: unblockCommand(task) },
    ];
  return [];
}

function unproven({ head, checks }: Candidate, task: Task): Obstacle[] {
  return checks.flatMap((command): Obstacle[] => {
    const run = task.checks?.findLast((check) => check.command === command && check.commit === head);
    if (run?.exit_status === 0) return [];
    if (run) {
      const message = `\`${command}\` exited ${run.exit_status} on ${short(head)}, and nothing overrides a red check.`;
      return [{ code: "red-check", message, hint: runAgain(task) }];
    }

    const checked = task.checks?.at(-1)?.commit;
    const message =
      checked && checked !== head
        ? `Task ${taskName(task)} changed after its checks and review: they saw ${short(checked)}, now ${short(head)}.`
        : `Deskmoot has not run \`${command}\` on ${short(head)}.`;
    return [{ code: "unchecked", message, hint: runAgain(task) }];
  });
}

/** The last word of each named reviewer counts, and so does the last review by anybody. */
function unapproved({ head, reviewers }: Candidate, { task, reviews }: Evidence): Obstacle[] {
  const ofHead = reviews.filter((review) => review.delivery_head === head && review.result);
  const lastWords = new Map(ofHead.map((review) => [review.reviewer.model, review]));
  const counted = new Set([...reviewers.map((reviewer) => lastWords.get(reviewer)), ofHead.at(-1)]);
  const objections = [...counted].flatMap((review) => (review ? objectionIn(review, task) : []));

  const absent = reviewers.filter((reviewer) => !lastWords.has(reviewer));
  if (absent.length === 0 && ofHead.length > 0) return objections;

  const who =
    absent.length > 0 ? `${absent.join(" and ")} ${absent.length > 1 ? "have" : "has"} not` : "Nobody has";
  const message = `${who} reviewed ${short(head)} of ${taskName(task)}.`;
  return [...objections, { code: "unreviewed", message, hint: runAgain(task) }];
}

function objectionIn({ reviewer, result, input, delivery_head }: ReviewAttempt, task: Task): Obstacle[] {
  const name = taskName(task);
  if (result?.decision !== "APPROVE") {
    const message = `${reviewer.model} reviewed ${short(delivery_head)} of ${name} and decided ${result?.decision}.`;
    const hint = `${runAgain(task)}, or overrule it: ${acceptCommand(task)}`;
    return [{ code: "not-approved", message, hint }];
  }
  if (briefOf(input.task) === briefOf(task)) return [];

  const message = `The brief or criteria of ${name} changed after ${reviewer.model} approved it.`;
  return [{ code: "stale-approval", message, hint: runAgain(task) }];
}

function changedChecks({ check_changes }: Candidate, task: Task): Obstacle[] {
  if (check_changes.length === 0) return [];
  return [{ code: "check-changed", message: describeCheckChanges(check_changes), hint: acceptCommand(task) }];
}

export function describeCheckChanges(changes: string[]): string {
  return `The branch changes the check itself (${changes.join("; ")}), so it lands only on a person's word.`;
}

function briefOf({ title, body, done_when }: ReviewAttempt["input"]["task"]): string {
  return JSON.stringify([title, body ?? "", done_when.map(({ text }) => text)]);
}

function runAgain(task: Task): string {
  return `deskmoot run --task ${taskName(task)}`;
}

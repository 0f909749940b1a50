import * as v from "valibot";
import { firstFew, short } from "../../base/wording.ts";
import type { Seat } from "../seats/seat.ts";
import { describeDoubt, type Evidence, evidenceFor } from "../tasks/evidence.ts";
import { preparationChanges } from "../tasks/proof.ts";
import { lastWords, openObjections, type ReviewAttempt } from "../tasks/reviews.ts";
import { openCommand, unblockCommand } from "../tasks/rules.ts";
import type { Preparation } from "../tasks/schema.ts";
import { isFinished, type Task, taskName } from "../tasks/task.ts";
import type { Obstacle } from "./obstacle.ts";
import { type PullEvidence, pullObstacles } from "./pull-gate.ts";

/** Where a branch holds a secret. It never has the value. */
export const LeakSchema = v.object({
  /** The variable that it is the value of, or the kind of token. */
  name: v.string(),
  /** Absent for a commit's message. */
  path: v.optional(v.string()),
  line: v.number(),
  /** Absent if the branch's last commit still holds the file. */
  commit: v.optional(v.string()),
});
export type Leak = v.InferOutput<typeof LeakSchema>;

export function placeOfLeak({ name, path, line, commit }: Leak): string {
  if (path === undefined) return `line ${line} of the message of commit ${short(commit ?? "")} (${name})`;
  return `${path}:${line}${commit ? ` in commit ${short(commit)}` : ""} (${name})`;
}

export function describeLeaks(leaks: Leak[]): string {
  return `The branch holds what looks like a secret: ${firstFew(leaks.map(placeOfLeak))}.`;
}

/** What a task's branch holds, and what its policy asks of it. */
interface Candidate {
  head: string;
  checks: string[];
  preparation: Preparation;
  /** Each must approve. With none named, any one approval is enough. */
  reviewers: string[];
  /** How the branch changes the checks themselves. */
  check_changes: string[];
  /** It changes tests or their harness, so green checks count only with the experiments. */
  needs_experiments: boolean;
  /** Then it needs them whichever version checked it. */
  changes_harness: boolean;
  /** The protected paths that it changes. */
  protected_changes: string[];
  /** The secrets in any of its commits. */
  secrets: Leak[];
  /** The repository's policy file cannot be read on the target, or could not be after this landing. */
  broken_policy: Obstacle | undefined;
  /** The target has lost the code of a dependency. */
  reverted: Obstacle | undefined;
  /** What ATDD Bun's workflow profile lacks, where it is on. */
  profile: Obstacle | undefined;
}

interface Records {
  task: Task;
  reviews: ReviewAttempt[];
  /** The assignee's. */
  seat: Seat | undefined;
  activity: Activity;
  pull: PullEvidence | null;
}

/** What goes on around the branch. */
export interface Activity {
  loose?: { worktree: string; paths: string[] };
  /** The other runs that are at work on the task. */
  working: string[];
  /** What the task's last run is waiting to hear from a person. */
  question?: { run: string; text: string };
  /** Commits in the branch that its target once had and has dropped, and the command that takes them out. */
  dropped?: { target: string; commits: string[]; remedy: string };
}

/** All that keeps a commit from landing, the gravest first. Only `readGate` gathers its inputs. */
export function obstacles(candidate: Candidate, records: Records): Obstacle[] {
  const { task } = records;
  const accepted = task.accepted?.commit === candidate.head;
  const unchecked = unproven(candidate, task);
  const found = [
    ...standing(records),
    ...unsettled(records),
    ...(candidate.broken_policy ? [candidate.broken_policy] : []),
    ...(accepted ? [] : [...leaked(candidate, task), ...unanswered(records), ...droppedCommits(records)]),
    ...(candidate.reverted && !accepted ? [candidate.reverted] : []),
    ...protectedChanges(candidate, task),
    ...(unchecked.length > 0 || accepted ? unchecked : unexamined(candidate, task)),
    ...(accepted ? [] : [...unapproved(candidate, records), ...changedChecks(candidate, task)]),
    ...(records.pull ? pullObstacles(candidate.head, records.pull) : []),
  ];
  // Whatever else is wrong with a review says the same more exactly.
  const isReviewed = found.every(({ code }) => code === "unchecked" || code.startsWith("pull-"));
  if (candidate.profile && isReviewed) found.push(candidate.profile);
  if (found.length > 0 || accepted || task.status === "review") return found;

  const message = `The status of ${taskName(task)} is ${task.status}, not review.`;
  return [{ code: "wrong-status", message, hint: runAgain(task) }];
}

export function acceptCommand(task: Pick<Task, "project" | "id">): string {
  return `deskmoot task land ${task.project}/${task.id} --accept "<reason>"`;
}

/** What bars a task whatever its branch holds. */
export function standing({ task, seat }: Pick<Records, "task" | "seat">): Obstacle[] {
  const name = taskName(task);
  const open = openCommand(task);

  if (isFinished(task)) return [{ code: "finished", message: `Task ${name} is ${task.status}.`, hint: open }];

  const found: Obstacle[] = [];
  if (task.discarded)
    found.push({ code: "discarded", message: `Task ${name} was discarded.`, hint: runAgain(task) });
  if (seat?.retired)
    found.push({ code: "retired", message: `${seat.address}, the seat of ${name}, is retired.`, hint: open });
  if (task.blocker)
    found.push({
      code: "blocked",
      message: `Task ${name} is blocked: ${task.blocker}`,
      hint: unblockCommand(task),
    });
  return found;
}

function unsettled({ task, activity }: Records): Obstacle[] {
  const { working, loose } = activity;
  const found = working.map((run) => ({
    code: "running",
    message: `Run ${run} is still at work on ${taskName(task)}.`,
    hint: `deskmoot job logs ${run} --follow, or stop it: deskmoot job cancel ${run}`,
  }));
  if (!loose) return found;

  const message = `${loose.worktree} holds uncommitted work that nobody has checked: ${firstFew(loose.paths)}.`;
  return [...found, { code: "uncommitted", message, hint: runAgain(task) }];
}

function unanswered({ activity }: Records): Obstacle[] {
  if (!activity.question) return [];
  const { run, text } = activity.question;
  const hint = `deskmoot resume ${run} answer "<your answer>"`;
  return [{ code: "unanswered", message: `Run ${run} waits for an answer. ${text}`, hint }];
}

function droppedCommits({ task, activity }: Records): Obstacle[] {
  if (!activity.dropped) return [];
  const { target, commits, remedy } = activity.dropped;
  const message = `${target} was rewritten, and the branch would bring back what it dropped: ${commits.join("; ")}.`;
  const hint = `${remedy} && ${runAgain(task)}\nor land it as it is: ${acceptCommand(task)}`;
  return [{ code: "target-rewritten", message, hint }];
}

function leaked({ secrets }: Candidate, task: Task): Obstacle[] {
  if (secrets.length === 0) return [];
  const hint = `${runAgain(task)}\nor, if it is no secret: ${acceptCommand(task)}`;
  return [{ code: "secret", message: describeLeaks(secrets), hint }];
}

function protectedChanges({ protected_changes: paths }: Candidate, task: Task): Obstacle[] {
  if (paths.length === 0) return [];
  return [{ code: "protected", message: describeProtectedChanges(paths), hint: runAgain(task) }];
}

export function describeProtectedChanges(paths: string[]): string {
  return `The branch changes protected paths: ${paths.join(", ")}.`;
}

function unproven({ head, checks, preparation }: Candidate, task: Task): Obstacle[] {
  return checks.flatMap((command): Obstacle[] => {
    const runs = task.checks?.filter((check) => check.command === command && check.commit === head) ?? [];
    const run = runs.findLast((check) => preparationChanges(check.preparation, preparation).length === 0);
    if (run?.exit_status === 0) return [];
    if (run) {
      const message = `\`${command}\` exited ${run.exit_status} on ${short(head)}, and nothing overrides a red check.`;
      return [{ code: "red-check", message, hint: runAgain(task) }];
    }

    const changed = preparationChanges(runs.at(-1)?.preparation, preparation);
    if (changed.length > 0) {
      const message = `\`${command}\` ran on ${short(head)} under another ${changed.join(" and ")} than today's.`;
      return [{ code: "unchecked", message, hint: runAgain(task) }];
    }

    const checked = task.checks?.at(-1)?.commit;
    const message =
      checked && checked !== head
        ? `Task ${taskName(task)} changed after its checks and review: they saw ${short(checked)}, now ${short(head)}.`
        : `Deskmoot has not run \`${command}\` on ${short(head)}.`;
    return [{ code: "unchecked", message, hint: runAgain(task) }];
  });
}

/** The last word of each named reviewer counts, the last review by anybody, and every open objection. */
function unapproved({ head, reviewers }: Candidate, { task, reviews }: Records): Obstacle[] {
  const ofHead = reviews.filter((review) => review.delivery_head === head && review.result);
  const verdicts = lastWords(ofHead);
  const named = reviewers.map((reviewer) => verdicts.get(reviewer));
  const counted = new Set([...openObjections(reviews, head), ...named, ofHead.at(-1)]);
  const objections = [...counted].flatMap((review) => (review ? objectionIn(review, task) : []));

  const absent = reviewers.filter((reviewer) => !verdicts.has(reviewer));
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
    const overrule = `or overrule it: ${acceptCommand(task)}`;
    if (result?.decision !== "ESCALATE")
      return [{ code: "not-approved", message, hint: `${runAgain(task)}, ${overrule}` }];

    const hint = `${runAgain(task)} "<your answer>", ${overrule}`;
    return [{ code: "escalated", message: `${message} ${result.rationale}`, hint }];
  }
  if (isSameBrief(input.task, task)) return [];

  const message = `The brief or criteria of ${name} changed after ${reviewer.model} approved it.`;
  return [{ code: "stale-approval", message, hint: runAgain(task) }];
}

/** Checks that version 0.1.0 ran name no preparation. They count without experiments if the harness is as it was. */
function unexamined({ head, checks, needs_experiments, changes_harness }: Candidate, task: Task): Obstacle[] {
  const examined = evidenceFor(task, head)?.checks;
  const isRecent = task.checks?.some(({ commit, preparation }) => commit === head && preparation);
  const isDue = changes_harness || (needs_experiments && isRecent);
  if (!isDue || checks.every((check) => examined?.includes(check))) return [];

  const message = `${short(head)} changes tests or how they are run, and Deskmoot has not tried the old tests on it.`;
  return [{ code: "unchecked", message, hint: runAgain(task) }];
}

function changedChecks({ head, check_changes }: Candidate, task: Task): Obstacle[] {
  const message = whyPersonMustAccept(check_changes, evidenceFor(task, head));
  return message ? [{ code: "check-changed", message, hint: acceptCommand(task) }] : [];
}

/** Nothing, unless the branch may have made its own checks green. */
export function whyPersonMustAccept(
  checkChanges: string[],
  evidence: Evidence | undefined,
): string | undefined {
  if (checkChanges.length > 0)
    return `The branch changes the check itself (${checkChanges.join("; ")}), so it lands only on a person's word.`;
  if (evidence?.verdict !== "person") return undefined;
  return `${describeDoubt(evidence)} So it lands only on a person's word.`;
}

export function isSameBrief(reviewed: ReviewAttempt["input"]["task"], task: Task): boolean {
  return briefOf(reviewed) === briefOf(task);
}

function briefOf({ title, body, done_when }: ReviewAttempt["input"]["task"]): string {
  return JSON.stringify([title, body ?? "", done_when.map(({ text }) => text)]);
}

function runAgain(task: Task): string {
  return `deskmoot run --task ${taskName(task)}`;
}

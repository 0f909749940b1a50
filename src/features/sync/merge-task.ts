import { isDeepStrictEqual } from "node:util";
import { compareAge, compareText, type Fields } from "../../base/collections.ts";
import { digest } from "../../base/names.ts";
import { isPendingReview, type ReviewAttempt } from "../../desk/tasks/reviews.ts";
import type { Criterion } from "../../desk/tasks/schema.ts";
import {
  alignItems,
  isSameStep,
  type LostChange,
  type MergedFields,
  mergeFields,
  type Sides,
} from "./merge-values.ts";

const BY_PROGRESS = ["todo", "in_progress", "review", "rejected", "superseded", "done"];

/** What follows from who has the task, and so cannot come from two seats at once. */
const WORK_FIELDS = [
  "assignee",
  "status",
  "immediate_dispatch",
  "governed_base",
  "run",
  "checks",
  "accepted",
  "pull_request",
  "landed",
  "reverts",
  "discarded",
];

/** The version that got further wins, so that the least work is thrown away. */
export function progressOf(task: Fields): number {
  return task.landed ? BY_PROGRESS.length : BY_PROGRESS.indexOf(statusOf(task));
}

export function mergeTask(sides: Sides<Fields>): MergedFields {
  if (!sides.base && sides.first.title !== sides.second.title) {
    const reason = "Two machines gave this id to different tasks. Add the one that lost under another id.";
    return { value: sides.first, objections: [{ loser: "second", reason }] };
  }

  const rivalry = rivalryOf(sides);
  const merged = mergeFields(rivalry ? { ...sides, second: withoutItsWork(sides) } : sides);
  if (rivalry) merged.objections.unshift(rivalry);

  return withoutLateBlock(withEarnedStatus(merged, sides), sides);
}

function statusOf(task: Fields | undefined): string {
  return String(task?.status).toLowerCase();
}

function criteriaOf(task: Fields | undefined): Criterion[] {
  return (task?.done_when as Criterion[] | undefined) ?? [];
}

function rivalryOf({ base, first, second }: Sides<Fields>): LostChange | undefined {
  const hasWorked = (side: Fields): boolean =>
    Boolean(side.assignee ?? base?.assignee) && !isDeepStrictEqual(workOf(side), workOf(base));
  if (!hasWorked(first) || !hasWorked(second)) return undefined;

  if (Boolean(first.assignee) !== Boolean(second.assignee)) {
    return {
      loser: "second",
      reason: "One machine took the task from its seat while another went on with it.",
    };
  }
  if (first.assignee !== second.assignee) {
    const reason = `The task was given to both ${first.assignee} and ${second.assignee}. ${first.assignee} keeps it.`;
    return { loser: "second", reason };
  }

  const [before, one, other] = [base, first, second].map((side) => (side?.run as Fields | undefined)?.root);
  if (one === other || one === before || other === before) return undefined;
  return { loser: "second", reason: `Two machines began a run of the task. The run ${one} keeps it.` };
}

function workOf(task: Fields | undefined): unknown[] {
  return [WORK_FIELDS.map((field) => task?.[field]), criteriaOf(task).flatMap(({ proof }) => proof ?? [])];
}

/** The losing side with what it changed in the brief, but not what its assignee did. */
function withoutItsWork({ base, first, second }: Sides<Fields>): Fields {
  const earlier = new Map(criteriaOf(base).map((criterion) => [criterion.text, criterion]));
  const done_when = criteriaOf(second).map(
    ({ proof: _proof, run: _run, ...criterion }) => earlier.get(criterion.text) ?? criterion,
  );
  // As the base has them, so that the winner's changes stand, removals too.
  const work = WORK_FIELDS.map((field) => [field, (field === "assignee" ? first : base)?.[field]]);
  return { ...second, ...Object.fromEntries(work), done_when };
}

/** `review` and `done` vouch for the criteria that their side saw, and for no others. */
function withEarnedStatus({ value, objections }: MergedFields, sides: Sides<Fields>): MergedFields {
  const status = statusOf(value);
  const claimant = statusOf(sides.first) === status ? "first" : "second";
  const seen = criteriaOf(sides[claimant]);
  const proofs = new Map(seen.map(({ text, proof }) => [text, proof]));
  const isUnmet = ({ text, proof }: Criterion): boolean =>
    proofs.has(text) ? Boolean(proofs.get(text)) && !proof : status === "done" || !proof;

  const isNew = status !== statusOf(sides.base);
  const vouches = status === "review" || status === "done";
  if (!isNew || !vouches || !criteriaOf(value).some(isUnmet)) return { value, objections };

  if (value.landed) {
    const reason = "The task landed on one machine while another changed its criteria.";
    const loser = claimant === "first" ? "second" : "first";
    return { value: { ...value, done_when: seen }, objections: [...objections, { loser, reason }] };
  }
  const reason = `One machine set the status to ${status} while another changed the criteria. The task is in progress again.`;
  return {
    value: { ...value, status: "in_progress" },
    objections: [...objections, { loser: claimant, reason }],
  };
}

function withoutLateBlock({ value, objections }: MergedFields, sides: Sides<Fields>): MergedFields {
  const { blocker, deferred: _deferred, ...unblocked } = value;
  const isFinished = progressOf(value) > BY_PROGRESS.indexOf("review");
  const finisher = statusOf(sides.first) === statusOf(value) ? "first" : "second";
  if (!isFinished || !blocker || sides[finisher].blocker === blocker) return { value, objections };

  const reason = `One machine blocked the task while another made it ${statusOf(value)}.`;
  const loser = finisher === "first" ? "second" : "first";
  return { value: unblocked, objections: [...objections, { loser, reason }] };
}

type Attempt = ReviewAttempt | undefined;

/** Keeps every result, in the order in which they came: the gate goes by the latest. */
export function mergeReviews({ base, first, second }: Sides<Fields>): MergedFields {
  const attemptsOf = (side?: Fields): unknown[] => (side?.attempts as unknown[] | undefined) ?? [];
  const aligned = alignItems("attempts", {
    base: attemptsOf(base),
    first: attemptsOf(first),
    second: attemptsOf(second),
  });
  const kept = aligned.flatMap((versions) => survivors(versions as Sides<Attempt>));
  const attempts = [...new Map(kept.map((attempt) => [JSON.stringify(attempt), attempt])).values()].sort(
    (a, b) => compareAge(lastMoment(a), lastMoment(b)) || compareText(a.id, b.id),
  );

  return mergeFields({ base, first: { ...first, attempts }, second: { ...second, attempts } });
}

function survivors({ base, first, second }: Sides<Attempt>): ReviewAttempt[] {
  const present = [first, second].filter((attempt) => attempt !== undefined);
  const changed = present.filter((attempt) => !isSameStep("", attempt, base));
  if (changed.length === 0) return first && second ? [first] : [];

  const complete = changed.filter((attempt) => !isPendingReview(attempt));
  const [one, other] = complete.length > 0 ? complete : changed;
  if (!one || !other || isSameStep("", one, other)) return one ? [one] : [];
  return [one, { ...other, id: `${other.id}-${digest(JSON.stringify(other), 6)}` }];
}

function lastMoment({ completed_at, created_at }: ReviewAttempt): { created_at: string } {
  return { created_at: completed_at ?? created_at };
}

import { short } from "../../../base/wording.ts";
import type { ReviewAttempt } from "../../../desk/tasks/reviews.ts";
import type { Flow, Step } from "../../../engine/flow.ts";
import { readOptions } from "../../../engine/flow-options.ts";
import type { DoneJob } from "../../../engine/records/job-schema.ts";
import { type End, type Run, requireTask } from "../../../engine/records/run.ts";
import { type Script, scripted } from "../../../engine/script.ts";
import { describeExit, lastLines } from "../../../engine/shell.ts";
import { checkedChange, isRed, untilRed } from "../../run/flow/checks.ts";
import { attemptBasis, attemptOf, reviewId } from "./attempt.ts";
import { type ReviewOptions, ReviewSchema } from "./options.ts";
import { reviewRequest } from "./prompt.ts";
import { routeJob } from "./routing.ts";
import type { ReviewSubject } from "./subject.ts";

const SHOWN_LINES = 20;

/** Gates, routing, then one reviewer. It only visits its task, whose status stays as it is. */
export const behavioralReview: Flow = (run, jobs) =>
  story(run, jobs).flatMap((step): Step[] =>
    "end" in step && step.end.outcome === "failed"
      ? [{ task: { kind: "withdrawn", review: reviewId(run), visiting: true } }, step]
      : [step],
  );

const story = scripted((script): End => {
  const { run } = script;
  const options = readOptions(run, ReviewSchema);
  const { delivery, address, checks } = options.subject;

  const red = runGates(script, options);
  if (red) return stoppedBy(red, run, delivery.commit);

  const route = routeJob("route", requireTask(run).id, options.subject, options.candidates);
  const { routing, agent } = script.job(route).result.routed;
  if (options.in_pane) {
    const hint = `deskmoot behavioral-review open ${run.project} ${run.task}`;
    return { outcome: "done", reason: "The gates are green. The review itself is for a pane.", hint };
  }

  const subject = { ...options.subject, routing };
  const pending = { ...pendingAttempt(run, subject, agent), run: run.id };
  script.record({ kind: "reviewed", review: pending, visiting: true });

  const job = script.job({
    key: "review",
    name: "review",
    action: "review",
    seat: address,
    agent,
    fallbacks: options.candidates.filter((id) => id !== agent),
    notices: options.notices,
    allow: checks,
    retry: 1,
    timeout: options.timeout,
    place: { kind: "commit", commit: delivery.commit, base: delivery.base },
    ...reviewRequest(subject),
  });
  const review = { ...pending, ...attemptOf(subject, job), id: pending.id };
  script.record({ kind: "reviewed", review, visiting: true });
  return { outcome: "done", hint: stepAfter(review, run) };
});

/** Runs the gates in order, and gives the first that is red. */
function runGates(script: Script, { subject, timeout }: ReviewOptions): DoneJob<"check"> | undefined {
  const { commit } = subject.delivery;
  const place = { kind: "commit", commit } as const;
  const runs = untilRed(subject.checks, (command, index) =>
    script.job({ key: `check${index + 1}`, name: "check", action: "check", command, place, timeout }),
  );
  script.record({ ...checkedChange(runs, commit), visiting: true });
  return runs.find(isRed);
}

function stoppedBy({ command, result }: DoneJob<"check">, { project, task }: Run, commit: string): End {
  const cause = `\`${command}\` ${describeExit(result)} on ${short(commit)}, so no reviewer was started.`;
  return {
    outcome: "failed",
    reason: `${cause}\n${lastLines(result.output, SHOWN_LINES)}`.trimEnd(),
    hint: `Have it mended: deskmoot task return ${project} ${task}`,
  };
}

export function pendingAttempt(run: Run, subject: ReviewSubject, model: string): ReviewAttempt {
  return {
    id: reviewId(run),
    status: "pending",
    created_at: run.created_at,
    reviewer: { address: subject.address, model },
    ...attemptBasis(subject),
    reconciles: subject.setting.profile || undefined,
  };
}

/** A verdict moves nothing by itself. This is what the coordinator can do with it. */
export function stepAfter(
  { result }: ReviewAttempt,
  { project, task }: Pick<Run, "project" | "task">,
): string {
  const named = `${project} ${task}`;
  if (result?.decision === "APPROVE") return `deskmoot task land ${named}, or: deskmoot task done ${named}`;
  if (result?.decision === "RETURN") return `deskmoot task return ${named}`;
  return `Settle the intent with deskmoot task amend ${named}, then: deskmoot behavioral-review launch ${named}`;
}

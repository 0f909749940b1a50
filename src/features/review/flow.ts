import { short } from "../../base/cut.ts";
import type { ReviewAttempt } from "../../desk/gate/reviews.ts";
import type { Flow, Step } from "../../engine/flow.ts";
import { readOptions } from "../../engine/flow-options.ts";
import { type End, type Root, requireTask } from "../../engine/records/run.ts";
import { type DoneJob, type Script, scripted } from "../../engine/script.ts";
import { describeExit, lastLines } from "../../process/shell.ts";
import { checkedChange, isRed, untilRed } from "../run/checks.ts";
import { attemptBasis, attemptOf, reviewId } from "./attempt.ts";
import { type ReviewOptions, ReviewSchema } from "./options.ts";
import { reviewRequest } from "./prompt.ts";
import { routedBy, routeJob } from "./routing.ts";
import type { ReviewSubject } from "./subject.ts";

const SHOWN_LINES = 20;

/** Gates, routing, then one reviewer. It only visits its task, whose status stays as it is. */
export const behavioralReview: Flow = (root, jobs) =>
  story(root, jobs).flatMap((step): Step[] =>
    "end" in step && step.end.outcome === "failed"
      ? [{ task: { kind: "withdrawn", review: reviewId(root), visiting: true } }, step]
      : [step],
  );

const story = scripted((script): End => {
  const { root } = script;
  const options = readOptions(root, ReviewSchema);
  const { delivery, address, checks } = options.subject;

  const red = runGates(script, options);
  if (red) return stoppedBy(red, root, delivery.commit);

  const route = routeJob("route", requireTask(root).id, options.subject, options.candidates);
  const { routing, agent } = routedBy(script.run(route).result);
  if (options.in_pane) {
    const hint = `deskmoot behavioral-review open ${root.project} ${root.task}`;
    return { outcome: "done", reason: "The gates are green. The review itself is for a pane.", hint };
  }

  const subject = { ...options.subject, routing };
  const pending = { ...pendingAttempt(root, subject, agent), run: root.id };
  script.record({ kind: "reviewed", review: pending, visiting: true });

  const job = script.run({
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
  return { outcome: "done", hint: stepAfter(review, root) };
});

/** Runs the gates in order, and gives the first that is red. */
function runGates(script: Script, { subject, timeout }: ReviewOptions): DoneJob | undefined {
  const { commit } = subject.delivery;
  const place = { kind: "commit", commit } as const;
  const runs = untilRed(subject.checks, (command, index) =>
    script.run({ key: `check${index + 1}`, name: "check", action: "check", command, place, timeout }),
  );
  script.record({ ...checkedChange(runs, commit), visiting: true });
  return runs.find(isRed);
}

function stoppedBy({ command, result }: DoneJob, { project, task }: Root, commit: string): End {
  const cause = `\`${command}\` ${describeExit(result)} on ${short(commit)}, so no reviewer was started.`;
  return {
    outcome: "failed",
    reason: `${cause}\n${lastLines(result.output ?? "", SHOWN_LINES)}`.trimEnd(),
    hint: `Have it mended: deskmoot task return ${project} ${task}`,
  };
}

export function pendingAttempt(root: Root, subject: ReviewSubject, model: string): ReviewAttempt {
  return {
    id: reviewId(root),
    status: "pending",
    created_at: root.created_at,
    reviewer: { address: subject.address, model },
    ...attemptBasis(subject),
    reconciles: subject.setting.profile || undefined,
  };
}

/** A verdict moves nothing by itself. This is what the coordinator can do with it. */
export function stepAfter(
  { result }: ReviewAttempt,
  { project, task }: Pick<Root, "project" | "task">,
): string {
  const named = `${project} ${task}`;
  if (result?.decision === "APPROVE") return `deskmoot task land ${named}, or: deskmoot task done ${named}`;
  if (result?.decision === "RETURN") return `deskmoot task return ${named}`;
  return `Settle the intent with deskmoot task amend ${named}, then: deskmoot behavioral-review launch ${named}`;
}

import * as v from "valibot";
import { short } from "../../../base/wording.ts";
import type { ReviewResult } from "../../../desk/tasks/reviews.ts";
import { type Flow, readOptions, type Script, type Step, scripted } from "../../../engine/flow.ts";
import { describeExit, lastLines } from "../../../engine/programs/shell.ts";
import type { DoneJob } from "../../../engine/records/job-schema.ts";
import { DeliverySchema } from "../../../engine/records/result.ts";
import { type End, type Run, requireTask } from "../../../engine/records/run.ts";
import { checkedChange, isRed, untilRed } from "../../checks/flow.ts";
import { type Examination, examineCommit } from "../../evidence/flow/examine.ts";
import { BriefSchema } from "../../tasks/flow/brief.ts";
import { ReviewSettingSchema } from "../../tasks/flow/review-setting.ts";
import { pendingAttempt, reviewCommit, reviewId, routeCommit, verdictOf } from "./review-commit.ts";

const texts = v.array(v.string());

/** All that a launched review resolved when it began. */
export const ReviewSchema = v.object({
  subject: v.object({
    brief: BriefSchema,
    guidance: texts,
    setting: ReviewSettingSchema,
    address: v.string(),
    delivery: DeliverySchema,
    checks: texts,
    closing: v.optional(v.object({ notes: v.optional(v.string()), denials: v.optional(texts) })),
    gateReferences: texts,
    proofs: texts,
    runtime: v.object({ worktree: v.string(), branch: v.string() }),
  }),
  /** Who may review, strongest first. */
  candidates: v.pipe(texts, v.minLength(1)),
  notices: texts,
  timeout: v.string(),
  /** The run ends once the review is routed, and whoever launched it opens the pane. */
  in_pane: v.boolean(),
});

export type ReviewRunOptions = v.InferOutput<typeof ReviewSchema>;

const SHOWN_LINES = 20;

/** Gates, routing, then one reviewer. It only visits its task, whose status stays as it is. */
export const behavioralReview: Flow = (run, jobs) =>
  gatesThenReview(run, jobs).flatMap((step): Step[] =>
    "end" in step && step.end.outcome === "failed"
      ? [{ task: { kind: "withdrawn", review: reviewId(run), visiting: true } }, step]
      : [step],
  );

const gatesThenReview = scripted((script): End => {
  const { run } = script;
  const options = readOptions(run, ReviewSchema);
  const { candidates, notices, timeout } = options;
  const { delivery, checks } = options.subject;

  const { runs, evidence } = runGates(script, options);
  script.record({ ...checkedChange(runs, delivery.commit), evidence, visiting: true });
  const red = runs.find(isRed);
  if (red) return stoppedBy(red, run, delivery.commit);

  const route = { key: "route", task: requireTask(run).id, candidates };
  const { routing, agent } = routeCommit(script, options.subject, route);
  if (options.in_pane) {
    const hint = `deskmoot behavioral-review open ${run.project}/${run.task}`;
    return { outcome: "done", reason: "The gates are green. The review itself is for a pane.", hint };
  }

  const subject = { ...options.subject, routing, evidence };
  const pending = { ...pendingAttempt(run, subject, agent), run: run.id };
  const fallbacks = candidates.filter((id) => id !== agent);
  const reviewers = [{ key: "review", agent, fallbacks, notices, allow: checks }];
  const [job] = reviewCommit(script, subject, { reviewers, timeout }, { pending, visiting: true });
  return { outcome: "done", hint: stepAfter(job && verdictOf(job), run) };
});

/** Runs the gates in order, with the experiments beside them. */
function runGates(script: Script, { subject, timeout }: ReviewRunOptions): Examination {
  const { delivery, checks } = subject;
  if (script.since(2) && checks.length > 0) return examineCommit(script, delivery, { checks, timeout });

  const place = { kind: "commit", commit: delivery.commit } as const;
  const runs = untilRed(checks, (command, index) =>
    script.job({ key: `check${index + 1}`, name: "check", action: "check", command, place, timeout }),
  );
  return { runs };
}

function stoppedBy({ command, result }: DoneJob<"check">, { project, task }: Run, commit: string): End {
  const cause = `\`${command}\` ${describeExit(result)} on ${short(commit)}, so no reviewer was started.`;
  return {
    outcome: "failed",
    reason: `${cause}\n${lastLines(result.output, SHOWN_LINES)}`.trimEnd(),
    hint: `Have it mended: deskmoot task return ${project}/${task}`,
  };
}

/** A verdict moves nothing by itself. This is what the coordinator can do with it. */
export function stepAfter(
  verdict: ReviewResult["decision"] | undefined,
  { project, task }: Pick<Run, "project" | "task">,
): string {
  const named = `${project}/${task}`;
  if (verdict === "APPROVE") return `deskmoot task land ${named}, or: deskmoot task done ${named}`;
  if (verdict === "RETURN") return `deskmoot task return ${named}`;
  return `Settle the intent with deskmoot task amend ${named}, then: deskmoot behavioral-review launch ${named}`;
}

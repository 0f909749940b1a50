import type { Flow } from "../../engine/flow.ts";
import { readOptions } from "../../engine/flow-options.ts";
import { isJudging } from "../../engine/records/agent-job.ts";
import type { AgentJob, Job } from "../../engine/records/job-schema.ts";
import type { End, Run } from "../../engine/records/run.ts";
import { type Script, scripted } from "../../engine/script.ts";
import { reviewCommit } from "../review/flow/review-commit.ts";
import type { PullRequestSteps } from "../run/flow/state.ts";
import { tryBase } from "../run/flow/trial.ts";
import { deliverCode, takeUpBranch } from "./ending.ts";
import { reviewedSubject, treePlanOf } from "./lead.ts";
import { postPullVerdict } from "./pull-verdict.ts";
import { type OrchestraOptions, OrchestraSchema } from "./run-options.ts";
import { setbackOf } from "./setback.ts";
import { growTree } from "./tree.ts";
import type { TreeOutcome, TreePlan } from "./tree-outcome.ts";
import { standingVerdicts } from "./verdicts.ts";

/** Runs one agent and the tree that grows from its result. Any code that they make becomes a task. */
export function orchestraFlow(pullRequests: PullRequestSteps): Flow {
  return scripted((script) => orchestra(script, pullRequests));
}

function orchestra(script: Script, pullRequests: PullRequestSteps): End {
  const options = readOptions(script.run, OrchestraSchema);
  const { ending, tree } = options;

  const start = ending && takeUpBranch(script, ending);
  if (ending?.required) tryBase(script, ending.delivery);
  const { outcome, jobs } = runTree(script, treePlanOf(options, script.run, start));
  if (ending && outcome.code)
    return deliverCode(script, ending, { ...outcome, code: outcome.code }, jobs, tree, pullRequests);

  recordTaskReview(script, options, outcome);
  postPullVerdict(script, options, outcome);
  const setback = setbackOf(script.run, outcome);
  if (setback) return setback;

  if (!ending?.required) return { outcome: "done", hint: afterReview(script.run, options, outcome) };
  const { project, task } = script.run;
  const hint = task ? `deskmoot run --task ${project}/${task}` : `deskmoot job show ${outcome.last.id}`;
  return { outcome: "failed", reason: `${outcome.last.agent} ended without any code.`, hint };
}

function afterReview(
  { project, task }: Run,
  options: OrchestraOptions,
  outcome: TreeOutcome,
): string | undefined {
  if (options.change === undefined) return undefined;

  const isApproved = outcome.result?.decision === "approved";
  if (!task) return isApproved ? undefined : `deskmoot job show ${outcome.last.id}`;
  return isApproved
    ? `deskmoot task land ${project} ${task}`
    : `deskmoot run --task ${project}/${task} "<feedback>"`;
}

function runTree(script: Script, plan: TreePlan): { outcome: TreeOutcome; jobs: Job[] } {
  return script.follow((run, jobs) => {
    const growth = growTree(run, jobs, plan);
    return "steps" in growth ? growth : { outcome: { outcome: growth.outcome, jobs: [...jobs.values()] } };
  });
}

function recordTaskReview(script: Script, options: OrchestraOptions, outcome: TreeOutcome): void {
  const { reviewed_task: task, tree, lead } = options;
  const subject = reviewedSubject(options, script.run);
  if (!task || !subject) return;

  const given = isJudging(lead.action) ? [...outcome.reviews, outcome.last] : outcome.reviews;
  const isWriter = ({ agent }: AgentJob): boolean =>
    task.writers.includes(tree.roster.find(({ name }) => name === agent)?.portfolio ?? agent ?? "");
  const isWhole = !setbackOf(script.run, outcome) && outcome.result?.decision === "approved";

  const finished = standingVerdicts(given, subject.delivery.commit, (job) => isWhole && !isWriter(job));
  reviewCommit(script, subject, { finished }, { visiting: true });
}

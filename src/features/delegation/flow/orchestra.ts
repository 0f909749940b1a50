import { describeFindings } from "../../../agents/result.ts";
import { digest } from "../../../base/names.ts";
import { quoted } from "../../../engine/agent-jobs/wording.ts";
import { type Flow, readOptions, type Script, scripted } from "../../../engine/flow.ts";
import { isJudging } from "../../../engine/records/agent-job.ts";
import type { AgentJob, Job } from "../../../engine/records/job-schema.ts";
import type { End, Run } from "../../../engine/records/run.ts";
import { reviewCommit } from "../../review/flow/review-commit.ts";
import type { PullRequestSteps } from "../../run/flow/state.ts";
import { tryBase } from "../../run/flow/trial.ts";
import { bullets } from "../../tasks/flow/brief.ts";
import { deliverCode, takeUpBranch } from "./ending.ts";
import { reviewedSubject, treePlanOf } from "./lead.ts";
import { type OrchestraOptions, OrchestraSchema } from "./options.ts";
import { growTree } from "./tree.ts";
import type { TreeOutcome, TreePlan } from "./tree-types.ts";
import { standingVerdicts, treeFailureOf } from "./verdicts.ts";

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
  const failure = treeFailureOf(script.run, outcome);
  if (failure) return failure;

  if (!ending?.required) return { outcome: "done", hint: afterReview(script.run, options, outcome) };
  const { project, task } = script.run;
  const hint = task ? `deskmoot run --task ${project}/${task}` : `deskmoot job show ${outcome.last.id}`;
  return { outcome: "failed", reason: `${outcome.last.agent} ended without any code.`, hint };
}

function afterReview(
  { id, project, task }: Run,
  options: OrchestraOptions,
  outcome: TreeOutcome,
): string | undefined {
  if (options.change === undefined) return undefined;

  const isApproved = outcome.result?.decision === "approved";
  if (!task) return isApproved ? undefined : `deskmoot job show ${id}`;
  return isApproved
    ? `deskmoot task land ${project}/${task}`
    : `deskmoot run --task ${project}/${task} "<feedback>"`;
}

function runTree(script: Script, plan: TreePlan): { outcome: TreeOutcome; jobs: Job[] } {
  return script.follow((run, jobs) => {
    const progress = growTree(run, jobs, plan);
    return "steps" in progress
      ? progress
      : { outcome: { outcome: progress.outcome, jobs: [...jobs.values()] } };
  });
}

function recordTaskReview(script: Script, options: OrchestraOptions, outcome: TreeOutcome): void {
  const { reviewed_task: task, tree, lead } = options;
  const subject = reviewedSubject(options, script.run);
  if (!task || !subject) return;

  const given = isJudging(lead.action) ? [...outcome.reviews, outcome.last] : outcome.reviews;
  const isWriter = ({ agent }: AgentJob): boolean =>
    task.writers.includes(tree.roster.find(({ name }) => name === agent)?.portfolio ?? agent ?? "");
  const isWhole = !treeFailureOf(script.run, outcome) && outcome.result?.decision === "approved";

  const finished = standingVerdicts(given, subject.delivery.commit, (job) => isWhole && !isWriter(job));
  reviewCommit(script, subject, { finished }, { visiting: true });
}

/** With `--post`, tells the pull request what its review found. A review without a verdict posts nothing. */
function postPullVerdict(script: Script, { pull, tree }: OrchestraOptions, outcome: TreeOutcome): void {
  const { decision, summary = "", findings = [] } = outcome.result ?? {};
  const isApproved = decision === "approved" && !treeFailureOf(script.run, outcome);
  if (!pull?.post || !(isApproved || decision === "changes_requested")) return;

  // In a code block and never at the start of a line, an agent's words mention nobody and command nothing.
  const lines = [...summary.split(/[\r\n]+/).filter(Boolean), ...describeFindings(findings)];
  const details = lines.length > 0 ? [quoted(bullets(lines))] : [];
  const verdict = isApproved ? "Approved" : "Changes requested";
  const prompt = [
    `**${verdict}** at ${tree.start}, in a review led by \`${outcome.last.agent}\`.`,
    ...details,
  ];

  script.job({ key: `post-${digest(prompt.join("\n"), 8)}`, name: "post", action: "comment", prompt });
}

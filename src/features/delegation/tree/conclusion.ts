import { type AgentJob, type AgentJobResult, type Job, jobsOf } from "../../../engine/records/job-schema.ts";
import { describeFailedVerify, hasPassed } from "../policies/verify.ts";
import { describeCheck } from "../prompts/continuation.ts";
import type { TreeCode, TreeOutcome } from "../tree-outcome.ts";
import { branchesOf, changeIn, isGreen } from "./code.ts";
import type { Survey } from "./survey.ts";
import type { FollowedChain } from "./types.ts";

export function outcomeOf(
  survey: Survey,
  top: FollowedChain,
  checks: Job<"check">[],
): TreeOutcome | undefined {
  const { last, state } = top;
  if (!last || state === "open") return undefined;

  const objections = [
    ...checks.filter((check) => !isGreen(check)).map(describeCheck),
    ...top.verifies.filter((job) => !hasPassed(job)).map(describeFailedVerify),
  ];

  return {
    state,
    last,
    result: lastWord(survey, top, last),
    code: codeOf(survey, top, checks),
    reviews: jobsOf("review", survey.seen).filter((job) => job.delegation && job.state === "done"),
    objection: objections.join("\n") || undefined,
    reason: "reason" in top ? top.reason : undefined,
  };
}

function lastWord({ plan }: Survey, top: FollowedChain, last: AgentJob): AgentJobResult | undefined {
  const legs = [...new Set(top.generations.at(-1)?.flatMap((run) => run.last ?? []))];
  // What a coordinator said as it delegated is a plan, and no verdict on a set that then stopped the run.
  const isStopped = top.state === "blocked" && legs.some(({ parent }) => parent === last.id);
  const result = isStopped ? { decision: "blocked" } : last.result;

  const isConvened = legs.length > 0 && last.state === "done" && last.continuation !== undefined;
  return ((isConvened || isStopped) && plan.shaping?.verdict?.(legs, { ...last, result })) || result;
}

function codeOf(survey: Survey, top: FollowedChain, checks: Job<"check">[]): TreeCode | undefined {
  const delivery = changeIn(survey, top);
  if (!delivery) return undefined;

  const jobs = [...survey.jobs.values()];
  const writers = jobsOf("implement", jobs)
    .flatMap(({ agent, attempts }) => [agent, ...attempts.map((attempt) => attempt.agent)])
    .filter((agent) => agent !== undefined);
  return {
    commit: delivery.commit,
    delivery,
    checks,
    verifies: top.verifies,
    writers: [...new Set(writers)],
    branches: branchesOf(jobs),
  };
}

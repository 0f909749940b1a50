import { digest } from "../../../base/names.ts";
import type { Step } from "../../../engine/flow.ts";
import { isAgentJob } from "../../../engine/records/agent-job.ts";
import { isOver } from "../../../engine/records/job.ts";
import {
  type AgentJob,
  type AgentJobResult,
  agentResultOf,
  type Job,
  jobsOf,
} from "../../../engine/records/job-schema.ts";
import type { Run, RunEvent } from "../../../engine/records/run.ts";
import { followChain } from "./chain.ts";
import { describeFailedVerify, hasPassed } from "./policies.ts";
import { describeCheck } from "./prompts.ts";
import { branchesOf, changeIn, checksOn, isGreen } from "./specs.ts";
import type { FollowedChain, TreeCode, TreeOutcome, TreePlan, TreeProgress } from "./tree-types.ts";
import { TreeWalk } from "./walk.ts";

/**
 * What comes next in a delegation tree, or how it ended. It is pure, and every key and event id derives from
 * its cause, so any runner gives the same steps. In a script: `script.follow((run, jobs) => growTree(…))`.
 */
export function growTree(run: Run, jobs: ReadonlyMap<string, Job>, plan: TreePlan): TreeProgress {
  const events = new Map<string, RunEvent>((run.events ?? []).map((event) => [event.id, event]));
  const decided: Step[] = [];

  // One decision bears on the next, so the tree is walked again after each.
  for (;;) {
    const walk = new TreeWalk(run, jobs, plan, events);
    const outcome = walkTree(walk);
    const decision = walk.pending.find((step) => "decide" in step);
    if (!decision) return progressAfter(walk, decided, outcome);

    const event = decision.decide(committedJobs(walk));
    events.set(event.id, event);
    decided.push({ event });
  }
}

function walkTree(walk: TreeWalk): TreeOutcome | undefined {
  const top = followChain(walk, walk.plan.first, { isTop: true, commit: walk.plan.start });
  clearLeftovers(walk);
  if (top.state === "open") return undefined;

  if (top.codeJob && !changeIn(walk, top)) release(walk, top.codeJob, true);
  const checks = top.state === "done" || top.state === "finalized" ? checksOn(walk, top) : [];
  return checks && treeOutcomeOf(walk, top, checks);
}

/** Agents' jobs that are on record, about to be, or promised to a set that was admitted. */
function committedJobs({ jobs, pending }: TreeWalk): number {
  const made = [...jobs.values(), ...pending.flatMap((step) => ("add" in step ? [step.add] : []))];
  const reserved = pending.reduce((sum, step) => sum + ("reserve" in step ? step.reserve : 0), 0);
  return made.filter(isAgentJob).length + reserved;
}

function progressAfter(walk: TreeWalk, decided: Step[], outcome: TreeOutcome | undefined): TreeProgress {
  const steps = [...decided, ...walk.pending.filter((step) => "add" in step || "event" in step)];
  // A run that ends stops its jobs, so it neither pauses nor ends while one is at work.
  // That goes for one that the walk no longer comes to, such as a merge that a later ruling has overtaken.
  const grown = [...walk.jobs.values()].filter(({ parent }) => parent !== undefined);
  if (steps.length > 0 || ![...walk.seen, ...grown].every(isOver)) return { steps };
  if (outcome) return { outcome };

  const paused = walk.pending.find((step) => "pause" in step);
  return { steps: paused ? [{ event: paused.request }, { end: paused.pause }] : [] };
}

function treeOutcomeOf(walk: TreeWalk, top: FollowedChain, checks: Job<"check">[]): TreeOutcome | undefined {
  const { last, state } = top;
  if (!last || state === "open") return undefined;

  const objections = [
    ...checks.filter((check) => !isGreen(check)).map(describeCheck),
    ...top.verifies.filter((job) => !hasPassed(job)).map(describeFailedVerify),
  ];

  return {
    state,
    last,
    result: lastWord(walk, top, last),
    code: codeOf(walk, top, checks),
    reviews: jobsOf("review", walk.seen).filter((job) => job.delegation && job.state === "done"),
    objection: objections.join("\n") || undefined,
    reason: "reason" in top ? top.reason : undefined,
  };
}

function lastWord({ plan }: TreeWalk, top: FollowedChain, last: AgentJob): AgentJobResult | undefined {
  const legs = [...new Set(top.generations.at(-1)?.flatMap((run) => run.last ?? []))];
  // What a coordinator said as it delegated is a plan, and no verdict on a set that then stopped the run.
  const isStopped = top.state === "blocked" && legs.some(({ parent }) => parent === last.id);
  const result = isStopped ? { decision: "blocked" } : last.result;

  const isContinued = legs.length > 0 && last.state === "done" && last.continuation !== undefined;
  return ((isContinued || isStopped) && plan.shaping?.verdict?.(legs, { ...last, result })) || result;
}

function codeOf(walk: TreeWalk, top: FollowedChain, checks: Job<"check">[]): TreeCode | undefined {
  const delivery = changeIn(walk, top);
  if (!delivery) return undefined;

  const jobs = [...walk.jobs.values()];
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

/** Clears up after the writers whose work goes into no merge, and says whose delegations were dropped. */
function clearLeftovers(walk: TreeWalk): void {
  for (const job of walk.jobs.values()) {
    const { id, name, state } = job;
    const ephemeral = isAgentJob(job) && job.ephemeral;
    const result = agentResultOf(job);
    const gaveUp = result?.decision === "blocked" && !result.human_questions;
    if (state === "failed" || state === "cancelled" || (ephemeral && gaveUp)) release(walk, job, ephemeral);

    if (ephemeral && result?.ignored_delegations) {
      const message = `${name} is an ephemeral worker, so its delegations were ignored.`;
      walk.note({ id: `ignored:${id}`, kind: "delegation_ignored_ephemeral", message, job: id });
    }
  }
}

/** Removes a writer's worktree and, if it is `disposable`, its branch. */
function release(walk: TreeWalk, { id, code, place, ended_at }: Job, disposable = false): void {
  if (!code?.write || place?.kind !== "branch") return;

  walk.need({
    // A job that is tried again may fail again.
    key: `release-${digest(`${id} ${ended_at}`, 8)}`,
    name: "release",
    action: "release",
    parent: id,
    place,
    code: { prune: disposable ? [place.branch] : [] },
  });
}

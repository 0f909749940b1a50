import { join } from "node:path";
import { digest, slug } from "../../../base/names.ts";
import { cut } from "../../../base/wording.ts";
import { isJudging, isWriting } from "../../../engine/records/agent-job.ts";
import { isOver, jobId } from "../../../engine/records/job.ts";
import type { AgentJob, AgentSpec, BranchToWrite, Job } from "../../../engine/records/job-schema.ts";
import type { Delivery } from "../../../engine/records/result.ts";
import { incompleteRun, requireSite } from "../../../engine/records/run.ts";
import { isVerifyLeg } from "./policies.ts";
import type { Leg } from "./preflight.ts";
import { delegationGuide, legPrompt, workplace } from "./prompts.ts";
import type { Chain, Continuation, LegRun, TreePlan } from "./tree-types.ts";
import type { TreeWalk } from "./walk.ts";

const TITLE_LENGTH = 72;

export function continuationKey({ first }: Chain, turn: number): string {
  return `${first.key}-c${turn}`;
}

export function legSpec(walk: TreeWalk, coordinator: AgentJob, leg: Leg, deps: LegRun[]): AgentSpec {
  const { plan } = walk;
  const needed = deps.flatMap(({ last, code }) => [...(last ? [last] : []), ...code]);
  return {
    key: `${slug(leg.id, "leg", 24)}-${digest(`${coordinator.id}/${leg.id}`, 8)}`,
    name: leg.id,
    title: cut(leg.prompt.trim().split("\n", 1)[0] ?? "", TITLE_LENGTH, ""),
    action: leg.action,
    ...leg.assignment,
    ...(mayBuild(plan, leg) && { autonomy: "edit" }),
    parent: coordinator.id,
    depth: (coordinator.depth ?? 0) + 1,
    delegation: leg.id,
    delegates: !leg.assignment.ephemeral || undefined,
    needs: [...new Set(needed.map(({ id }) => id))],
    timeout: leg.timeout ?? plan.timeout,
    retry: leg.retry,
    reconciles: (isJudging(leg.action) && plan.review?.profile) || undefined,
    prompt: legPrompt(plan, coordinator, leg, deps, isVerifyLeg(leg)),
  };
}

/** A verify leg builds and tests in a worktree that is thrown away, if its run and its agent may edit. */
function mayBuild({ autonomy, roster, start }: TreePlan, leg: Leg): boolean {
  const { agent, autonomy: given } = leg.assignment;
  const limits = [autonomy, roster.find(({ name }) => name === agent)?.autonomy];
  return isVerifyLeg(leg) && given === "read" && start !== undefined && !limits.includes("read");
}

export function continuationSpec(
  chain: Chain,
  parent: AgentJob,
  key: string,
  { kind, additions }: Continuation,
): AgentSpec {
  const { first, codeJob } = chain;
  const isFinal = kind === "finalize";
  return {
    ...first,
    ...(isFinal && { delegates: undefined, autonomy: "read" }),
    key,
    name: chain.isTop ? kind : first.name,
    action: isFinal && isWriting(first.action) ? "ask" : first.action,
    continuation: kind,
    parent: parent.id,
    depth: (parent.depth ?? 0) + 1,
    needs: codeJob ? [codeJob.id] : [],
    place: first.place?.kind === "folder" ? first.place : undefined,
    code: undefined,
    followup: undefined,
    notices: undefined,
    prompt: [...(first.prompt ?? []), ...additions],
  };
}

/** Gives an agent's job its place and our standing words. One that `inherits` works on its needs' code. */
export function readyToRun(walk: TreeWalk, spec: AgentSpec, commit?: string, inherits = false): AgentSpec {
  const { plan } = walk;
  const placed = spec.place || spec.code ? spec : { ...spec, ...locate(walk, spec, commit, inherits) };
  const isTaught = spec.delegates && !spec.filter && (spec.parent !== undefined || !plan.untold);
  const guidance = [workplace(plan, placed), isTaught && delegationGuide(plan)];
  return {
    depth: 0,
    ...placed,
    // `blocked` stays a result, since it may come with questions for a person.
    fail_on: spec.fail_on ?? ["failed"],
    prompt: [...(spec.prompt ?? []), ...guidance.flatMap((text) => (text ? [{ guidance: text }] : []))],
  };
}

function locate(
  walk: TreeWalk,
  spec: AgentSpec,
  commit: string | undefined,
  inherits: boolean,
): Pick<AgentSpec, "code" | "place" | "allow"> {
  const { base, start, code } = walk.plan;
  if (isWriting(spec.action)) {
    const write = ownBranch(walk, spec.key, spec.title || spec.name);
    return { code: { start: commit, write }, allow: spec.allow ?? code?.allow };
  }
  if (commit === undefined) return {};
  return inherits ? { code: { start: commit } } : { place: { kind: "commit", commit, base: base ?? start } };
}

function ownBranch({ run, plan }: TreeWalk, key: string, message: string): BranchToWrite {
  if (!plan.code) throw incompleteRun(run, "branch to write code for");

  const { target, remote, checks } = plan.code;
  const name = slug(jobId(run.id, key), "job");
  return {
    branch: `deskmoot/${name}`,
    worktree: join(requireSite(run).worktrees, name),
    target,
    remote,
    message,
    checks,
  };
}

/** The job that merges a set's code, if there is any and it is on record. Once it is done, the chain moves on. */
export function mergeCode(walk: TreeWalk, chain: Chain, coordinator: Job): Job<"combine"> | undefined {
  if (chain.unmerged.length === 0) return undefined;

  const needs = chain.unmerged.map(({ id }) => id);
  const key = `merge-${digest([coordinator.id, ...needs].join(), 8)}`;
  const finished = [...walk.jobs.values()].filter(({ state }) => state === "done");
  const merge = walk.need({
    key,
    name: chain.isTop ? "merge" : `merge for ${chain.first.name}`,
    action: "combine",
    parent: coordinator.id,
    needs,
    code: {
      start: chain.commit,
      write: ownBranch(walk, key, walk.run.title),
      prune: branchesOf(finished),
      overlaps: true,
    },
  });

  if (merge?.state === "done") {
    chain.codeJob = merge;
    chain.commit = merge.result?.delivery?.commit;
    chain.unmerged = [];
  }
  return merge;
}

/** The project's checks on the chain's code, up to the first red one. Gives nothing while one is to come. */
export function checksOn(walk: TreeWalk, chain: Chain): Job<"check">[] | undefined {
  const commit = changeIn(walk, chain)?.commit;
  if (commit === undefined) return [];

  const checks: Job<"check">[] = [];
  for (const [index, command] of (walk.plan.code?.checks ?? []).entries()) {
    // Keyed by the commit alone, so no coordinator can have a red check thrown again.
    const check = walk.need({
      key: `check${index + 1}-${commit.slice(0, 10)}`,
      name: "check",
      action: "check",
      parent: chain.codeJob?.id,
      command,
      place: { kind: "commit", commit },
      timeout: walk.plan.timeout,
    });
    if (!check || !isOver(check)) return undefined;

    checks.push(check);
    if (!isGreen(check)) break;
  }
  return checks;
}

/** What the chain has written, unless that comes to nothing. */
export function changeIn({ plan }: TreeWalk, { codeJob }: Chain): Delivery | undefined {
  const delivery = codeJob?.result?.delivery;
  const isUntouched = codeJob?.code !== undefined && delivery?.commit === plan.start;
  return isUntouched || delivery?.files.length === 0 ? undefined : delivery;
}

export function isGreen({ result }: Job<"check">): boolean {
  return result?.exit_status === 0;
}

export function branchesOf(jobs: Job[]): string[] {
  return jobs.flatMap(({ code }) => code?.write?.branch ?? []);
}

import { join } from "node:path";
import { digest, slug } from "../../../base/names.ts";
import { cut } from "../../../base/wording.ts";
import { isJudging, isWriting } from "../../../engine/records/agent-job.ts";
import { jobId } from "../../../engine/records/job.ts";
import type { AgentJob, AgentSpec } from "../../../engine/records/job-schema.ts";
import type { BranchToWrite } from "../../../engine/records/place.ts";
import { incompleteRun, requireSite } from "../../../engine/records/run.ts";
import { isVerifyLeg } from "../policies/verify.ts";
import type { Leg } from "../preflight.ts";
import { delegationGuide } from "../prompts/guide.ts";
import { legPrompt, workplace } from "../prompts/leg.ts";
import type { TreePlan } from "../tree-outcome.ts";
import type { Survey } from "./survey.ts";
import type { Chain, LegRun, Sequel } from "./types.ts";

const TITLE_LENGTH = 72;

export function continuationKey({ first }: Chain, turn: number): string {
  return `${first.key}-c${turn}`;
}

export function legSpec(survey: Survey, coordinator: AgentJob, leg: Leg, deps: LegRun[]): AgentSpec {
  const { plan } = survey;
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
  { kind, news }: Sequel,
): AgentSpec {
  const { first, carrier } = chain;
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
    needs: carrier ? [carrier.id] : [],
    place: first.place?.kind === "folder" ? first.place : undefined,
    code: undefined,
    followup: undefined,
    notices: undefined,
    prompt: [...(first.prompt ?? []), ...news],
  };
}

/** Gives an agent's job its place and our standing words. One that `inherits` works on its needs' code. */
export function readyToRun(survey: Survey, spec: AgentSpec, commit?: string, inherits = false): AgentSpec {
  const { plan } = survey;
  const placed = spec.place || spec.code ? spec : { ...spec, ...locate(survey, spec, commit, inherits) };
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
  survey: Survey,
  spec: AgentSpec,
  commit: string | undefined,
  inherits: boolean,
): Pick<AgentSpec, "code" | "place" | "allow"> {
  const { base, start, code } = survey.plan;
  if (isWriting(spec.action)) {
    const write = ownBranch(survey, spec.key, spec.title || spec.name);
    return { code: { start: commit, write }, allow: spec.allow ?? code?.allow };
  }
  if (commit === undefined) return {};
  return inherits ? { code: { start: commit } } : { place: { kind: "commit", commit, base: base ?? start } };
}

export function ownBranch({ run, plan }: Survey, key: string, message: string): BranchToWrite {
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
